import { DIMENSIONS } from "../../claude/dimensions.js";
import { LOCAL_READING_TOOLS } from "../../claude/tool-names.js";
import { type RequestGroup, requestGroupOf, type Sums } from "../../facts/sums.js";
import { asAmount, type Json } from "../../facts/values.js";
import { GROUP_KEYS, ownKey, TOOL, WINDOW } from "../../report/group-keys.js";
import { groupBy, sum } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { Connection, type Target } from "./connection.js";
import {
  agentToolsQuery,
  columnsQuery,
  costliestSessionsQuery,
  forColumns,
  keyGroupsQuery,
  probeQuery,
  type QueryShape,
  sampleQuery,
  sessionGroupsQuery,
  singleRequestsQuery,
  totalsQuery,
} from "./queries.js";

export interface Selection {
  since: number;
  until: number;
  /** The period in words, for messages. */
  period: string;
  zone: string;
  by: string | undefined;
  /** Of the price table. */
  tiers: number[];
  session: string | undefined;
}

const SESSIONS_LISTED = 50;
const MOST_KEYS = 500;
const SESSIONS_REPLAYED = 60;
/** A longer session is replayed this far, and weighs more for it. */
const REQUESTS_REPLAYED = 5000;

/** ClickHouse removes the duplicates and makes the sums; only groups, and a sample for the plan, cross the wire. */
export async function readClickHouse(
  target: Target,
  { since, until, period, zone, by: typed, tiers, session = "" }: Selection,
): Promise<{ sums: Sums; by: string | undefined }> {
  const connection = new Connection(target);
  const dot = target.table.indexOf(".");
  const parameters: Json = {
    ...{ since, until, zone, session },
    by: typed,
    database: target.table.slice(0, Math.max(0, dot)),
    table: target.table.slice(dot + 1),
    sessions: SESSIONS_LISTED,
    keys: MOST_KEYS,
    sample: SESSIONS_REPLAYED,
    requests: REQUESTS_REPLAYED,
    reading: JSON.stringify(LOCAL_READING_TOOLS),
  };
  const shape: QueryShape = { hasDatabase: dot > 0, jsonColumns: [], tiers, by: undefined, hasExports: false };
  const rows = (query: string): Promise<Json[]> => connection.rows(forColumns(query, shape), parameters);
  const groupsIn = (result: Json[]): RequestGroup[] =>
    result.filter((row) => Number(row.usable) === 1).map(requestGroupOf);
  try {
    const columns = await connection.firstRows(columnsQuery(shape.hasDatabase), parameters);
    shape.jsonColumns = columns.flatMap(({ name, type }) => (String(type).startsWith("JSON") ? String(name) : []));
    // `--by Day` is our key, unless an attribute is spelt just so.
    const meant = typed && ownKey(typed);
    const [probe] = await rows(probeQuery({ ...shape, by: meant && meant !== typed ? typed : undefined }));
    const by = Number(probe?.with_key) > 0 ? typed : (meant ?? typed);
    if (by === WINDOW)
      throw new UserError(
        "--by window needs one account's single requests, and ClickHouse returns a team's sums. Use --by day, or run it on that account's Claude folder.",
      );
    if (by === TOOL)
      throw new UserError(
        "--by tool needs what each request held, and ClickHouse returns sums. Run it on a Claude folder or a store.",
      );
    parameters.by = DIMENSIONS.get(by ?? "")?.eventAttribute ?? by;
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
    const isCapped = by === "session" || !GROUP_KEYS.includes(by ?? "");
    const byKey = by === undefined ? null : groupsIn(await rows(keyGroupsQuery({ ...shape, by }, isCapped)));
    const sums: Sums = {
      all: groupsIn(totals),
      bySession: groupsIn(await rows(sessionGroupsQuery(shape))),
      byKey: byKey?.map((group) => (by === "model" ? { ...group, key: group.model } : group)) ?? null,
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
    const drawn = await rows(sampleQuery(shape));
    parameters.top = JSON.stringify(drawn.map((row) => row.session));
    const singles = groupBy(await rows(singleRequestsQuery(shape)), (row) => row.group_key);
    sums.sample = drawn.map(({ session: id, requests, weight }) => ({
      weight: Number(weight) * Math.max(1, Number(requests) / REQUESTS_REPLAYED),
      requests: singles.get(id)?.map(requestGroupOf) ?? [],
    }));
    return { sums, by };
  } finally {
    await connection.close();
  }
}
