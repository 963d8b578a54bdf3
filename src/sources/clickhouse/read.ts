import { DIMENSIONS } from "../../claude/dimensions.js";
import { READING_TOOLS } from "../../claude/tool-names.js";
import { type RequestGroup, requestGroupOf, type Sums } from "../../facts/sums.js";
import { asAmount, type Json } from "../../facts/values.js";
import { GROUP_KEYS } from "../../report/group-keys.js";
import { sum } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { Connection, type Target } from "./connection.js";
import {
  agentToolsQuery,
  costliestSessionsQuery,
  keyGroupsQuery,
  probeQuery,
  type QueryShape,
  sessionGroupsQuery,
  totalsQuery,
} from "./queries.js";

export interface Selection {
  since: number;
  until: number;
  /** The period in words, for messages. */
  period: string;
  zone: string;
  by: string | undefined;
  session: string | undefined;
}

const SESSIONS_LISTED = 50;
const MOST_KEYS = 500;

/** ClickHouse removes the duplicates and makes the sums; only groups cross the wire. */
export async function readClickHouse(
  target: Target,
  { since, until, period, zone, by, session = "" }: Selection,
): Promise<Sums> {
  const connection = new Connection(target);
  const dot = target.table.indexOf(".");
  const parameters: Json = {
    ...{ since, until, zone, session },
    by: DIMENSIONS.get(by ?? "")?.eventAttribute ?? by,
    database: target.table.slice(0, Math.max(0, dot)),
    table: target.table.slice(dot + 1),
    sessions: SESSIONS_LISTED,
    keys: MOST_KEYS,
    reading: JSON.stringify(READING_TOOLS),
  };
  const rows = (query: string): Promise<Json[]> => connection.rows(query, parameters);
  const groupsIn = (result: Json[]): RequestGroup[] =>
    result.filter((row) => Number(row.usable) === 1).map(requestGroupOf);
  try {
    const shape: QueryShape = { hasDatabase: dot > 0, by: undefined, hasExports: false };
    const [probe] = await rows(probeQuery(shape));
    if (probe?.found === undefined)
      throw new UserError(`${connection.origin} did not answer as ClickHouse does. Check the address.`);
    if (Number(probe.found) === 0) {
      const whose = session ? ` of a session ${session}` : "";
      throw new UserError(
        `${target.table} has no Claude Code requests${whose} ${period}. Widen the period with --since, or check that the Collector writes logs to this table.`,
      );
    }
    shape.hasExports = Number(probe.exported) > 0;
    const totals = await rows(totalsQuery(shape));
    const costliest = await rows(costliestSessionsQuery(shape));
    const sessionCount = Number(costliest[0]?.sessions ?? 0);
    if (session && sessionCount > 1)
      throw new UserError(`--session ${session}: ${sessionCount} sessions start so. List the ids with --by session.`);
    parameters.top = JSON.stringify(costliest.map((row) => row.session));
    const tools = await rows(agentToolsQuery(shape));
    return {
      all: groupsIn(totals),
      bySession: groupsIn(await rows(sessionGroupsQuery(shape))),
      byKey:
        by === undefined
          ? null
          : groupsIn(await rows(keyGroupsQuery({ ...shape, by }, by === "session" || !GROUP_KEYS.includes(by)))),
      agentTools: tools.map((row) => ({
        sessionId: String(row.session),
        agentId: String(row.agent_id),
        calls: Number(row.calls),
        readingCalls: Number(row.reading_calls),
      })),
      sessionCount,
      agentMs: asAmount(costliest[0]?.agent_ms, Number.MAX_VALUE),
      unusable: sum(totals, (row) => (Number(row.usable) === 1 ? 0 : Number(row.sum_requests))),
    };
  } finally {
    await connection.close();
  }
}
