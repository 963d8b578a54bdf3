import { LOCAL_READING_TOOLS } from "../claude/tool-names.js";
import { priceTierSql, type RequestGroup, requestGroupOf, type Sums } from "../facts/sums.js";
import type { Json } from "../facts/values.js";
import type { Connection } from "./sqlite.js";

const SESSIONS_LISTED = 20;
const SELECTED = "time_ms >= :since AND received_ms >= :received";
const REQUESTS = `(
  SELECT *, iif(exported_ms IS NULL, 1, export_requests) AS count,
    iif(cost_usd > 0 OR exported_ms IS NOT NULL OR input_tokens + output_tokens + cache_read_tokens + cache_write_tokens = 0, cost_usd, NULL) AS cost,
    iif(exported_ms IS NULL OR export_requests = 1, input_tokens + cache_read_tokens + cache_write_tokens, NULL) AS prompt
  FROM requests WHERE ${SELECTED})`;
const IN_TOP = "session_id IN (SELECT value FROM json_each(:top))";

/** Requests without dollars are priced by the table, which depends on the day and on the size of the prompt. */
function groupsQuery(key: string, agent: string, where: string, tiers: number[]): string {
  return `
    SELECT ${key} AS group_key, ${agent} AS group_agent, source, model, fast, exported_ms IS NOT NULL AS is_exported,
      export_basis, export_coverage, max(version) AS last_version, sum(count) AS sum_requests, sum(input_tokens) AS sum_input,
      sum(output_tokens) AS sum_output, sum(cache_read_tokens) AS sum_cache_read, sum(cache_write_tokens) AS sum_cache_write,
      sum(cache_write_1h_tokens) AS sum_cache_write_1h, sum(cost) AS sum_cost, max(prompt) AS peak_prompt,
      min(time_ms - coalesce(duration_ms, 0)) AS first_sent, max(time_ms) AS last_ended
    FROM ${REQUESTS} WHERE ${where}
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, count IS NULL, input_tokens IS NULL, ${priceTierSql(tiers)},
      iif(cost IS NULL, time_ms / 86400000 * 2 + (cache_write_1h_tokens IS NULL), NULL)`;
}

/** Adds up in SQL what was received since a moment, in memory that does not grow with the events. */
export function sumEvents(db: Connection, since: number, received: number, tiers: number[]): Sums {
  const rows = (sql: string, more: Json = {}): Json[] => db.prepare(sql).all({ since, received, ...more }) as Json[];
  const groups = (sql: string, more?: Json): RequestGroup[] => rows(sql, more).map(requestGroupOf);
  const costliest = rows(`
    SELECT session_id, count(*) OVER () AS sessions FROM ${REQUESTS}
    GROUP BY session_id ORDER BY sum(cost) DESC, session_id LIMIT ${SESSIONS_LISTED}`);
  const top = JSON.stringify(costliest.map((row) => row.session_id));
  const [agents] = rows(`
    SELECT sum(span) AS ms FROM (SELECT max(time_ms) - min(time_ms - coalesce(duration_ms, 0)) AS span
    FROM ${REQUESTS} WHERE agent_id IS NOT NULL GROUP BY session_id, agent_id)`);
  const agentTools = rows(
    `SELECT session_id AS sessionId, agent_id AS agentId, count(*) AS calls,
      sum(tool IN (SELECT value FROM json_each(:reading))) AS readingCalls
    FROM events WHERE name = 'tool_result' AND agent_id IS NOT NULL AND ${SELECTED} AND ${IN_TOP} GROUP BY 1, 2`,
    { top, reading: JSON.stringify(LOCAL_READING_TOOLS) },
  );
  return {
    all: groups(groupsQuery("NULL", "NULL", "1", tiers)),
    bySession: groups(groupsQuery("session_id", "agent_id", IN_TOP, tiers), { top }),
    byKey: null,
    agentTools: agentTools as unknown as Sums["agentTools"],
    sessionCount: Number(costliest[0]?.sessions ?? 0),
    agentMs: (agents?.ms as number | null | undefined) ?? null,
    unusable: 0,
  };
}
