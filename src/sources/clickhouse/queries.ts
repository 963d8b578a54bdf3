/**
 * The SQL for the Collector's `otel_logs` table, old and new layouts alike. Everything that a user gave is a bound
 * parameter. The rules are those of `otlp/events.ts` and `ledger/dedupe/overlaps.ts`; test/clickhouse holds them together.
 */

import { DIMENSIONS } from "../../claude/dimensions.js";
import { priceTierSql } from "../../facts/sums.js";
import { MAX_REQUEST_TOKENS, MAX_TOTAL_TOKENS, MAX_USD } from "../../facts/values.js";

export interface QueryShape {
  hasDatabase: boolean;
  /** The attribute columns that are of type `JSON`, and not `Map`. */
  jsonColumns: string[];
  tiers: number[];
  by: string | undefined;
  /** The rules for exported records cost several scans, so they are left out when there are none. */
  hasExports: boolean;
}

const text = (key: string): string => `LogAttributes['${key}']`;
const either = (key: string): string =>
  `if(LogAttributes[${key}] != '', LogAttributes[${key}], ResourceAttributes[${key}])`;
const within = (value: string, most: string | number): string => `if(${value} BETWEEN 0 AND ${most}, ${value}, NULL)`;
const number = (key: string): string => `toFloat64OrNull(${text(key)})`;
const SESSION = either("'session.id'");
const IN_TOP = `${SESSION} IN (SELECT arrayJoin(JSONExtract({top:String}, 'Array(String)')))`;

const tableOf = (hasDatabase: boolean): string => `${hasDatabase ? "{database:Identifier}." : ""}{table:Identifier}`;

export function columnsQuery(hasDatabase: boolean): string {
  return `DESCRIBE TABLE ${tableOf(hasDatabase)}`;
}

/** The queries are written for maps. A JSON column's values are read as a map's are: as text, and empty if missing. */
export function forColumns(query: string, { jsonColumns }: QueryShape): string {
  return query.replace(/\b(\w+Attributes)\[([^\]]+)\]/g, (access, column: string, key: string) =>
    jsonColumns.includes(column) ? `ifNull(CAST(getSubcolumn(${column}, ${key}), 'Nullable(String)'), '')` : access,
  );
}

/** By the event, since `OTEL_SERVICE_NAME` can give the client's service any name. */
function rowsOf({ hasDatabase }: QueryShape, event: string, where: string): string {
  return `FROM ${tableOf(hasDatabase)}
    WHERE Timestamp >= fromUnixTimestamp64Milli({since:Int64}) AND Timestamp < fromUnixTimestamp64Milli({until:Int64})
      AND if(${text("event.name")} != '', ${text("event.name")}, Body) IN ('${event}', 'claude_code.${event}')
      AND (startsWith(Body, 'claude_code.') OR match(ServiceName, '^(?:claude-code|unknown_service|$)')
        OR ${text("session.id")} != '' OR startsWith(${text("event.name")}, 'claude_code.'))
      AND startsWith(${SESSION}, {session:String}) AND ${where}`;
}

function keyOf(by: string | undefined): string {
  const day = "toDate(fromUnixTimestamp64Milli(time_ms), {zone:String})";
  const known = new Map([
    ["source", "source"],
    ["session", "session"],
    ["model", "model"],
    ["version", "version"],
    ["hour", "concat(substring(toString(fromUnixTimestamp64Milli(time_ms), {zone:String}), 1, 13), ':00')"],
    ["day", `toString(${day})`],
    ["week", `toString(toMonday(${day}))`],
    ["month", `substring(toString(${day}), 1, 7)`],
    ["project", "''"],
    // Filled in once the agent's type is known from all its requests.
    ["agent", "''"],
  ]);
  return by === undefined || DIMENSIONS.get(by)?.eventAttribute === null
    ? "''"
    : (known.get(by) ?? either("{by:String}"));
}

/** Each request once. The table keeps every copy that a retry or a second pipeline delivered. */
function distinctRequests(shape: QueryShape, where: string): string {
  return `
    WITH ${text("event.timestamp")} AS stamp,
      toUInt64OrZero(${text("ccunseen.exported_at")}) AS exported_at,
      [${number("input_tokens")}, ${number("output_tokens")}, ${number("cache_read_tokens")}, ${number("cache_creation_tokens")}] AS counts,
      arrayAll(n -> coalesce(n BETWEEN 0 AND if(exported_at = 0, ${MAX_REQUEST_TOKENS}, ${MAX_TOTAL_TOKENS}) AND n = floor(n), 0), counts) AS has_usage,
      coalesce(${within(number("cost_usd"), MAX_USD)}, ${within(`${number("cost_usd_micros")} / 1e6`, MAX_USD)}) AS dollars,
      ${within(number("cache_creation_1h_tokens"), "counts[4]")} AS hour_tokens
    SELECT ${SESSION} AS session,
      toUnixTimestamp64Milli(coalesce(if(endsWith(stamp, 'Z'), toDateTime64OrNull(substring(stamp, 1, length(stamp) - 1), 3, 'UTC'), NULL), Timestamp)) AS time_ms,
      time_ms - coalesce(${within(number("duration_ms"), 1e10)}, 0) AS sent_ms,
      ${text("request_id")} AS request_id, ${text("agent_id")} AS agent_id, 
      if(startsWith(${text("model")}, 'arn:') AND ${text("canonical_model")} != '', ${text("canonical_model")}, ${text("model")}) AS model,
      if(${text("query_source")} = '', 'unknown', ${text("query_source")}) AS source,
      multiIf(${either("'app.version'")} != '', ${either("'app.version'")}, exported_at > 0 OR ServiceName = 'claude-code-desktop', '', ResourceAttributes['service.version']) AS version,
      ${text("speed")} = 'fast' AS fast,
      if(has_usage, counts[1], NULL) AS input, if(has_usage, counts[2], NULL) AS output,
      if(has_usage, counts[3], NULL) AS cache_read, if(has_usage, counts[4], NULL) AS cache_write,
      if(has_usage AND (hour_tokens > 0 OR ${number("cache_creation_5m_tokens")} > 0), coalesce(hour_tokens, 0), NULL) AS cache_write_1h,
      if(dollars > 0 OR exported_at > 0 OR input + output + cache_read + cache_write = 0, dollars, NULL) AS cost,
      exported_at > 0 OR has_usage OR dollars IS NOT NULL AS usable,
      if(exported_at = 0, 1, ${number("ccunseen.requests")}) AS request_count,
      if(request_count = 1, input + cache_read + cache_write, NULL) AS prompt,
      if(exported_at = 0, '', ${text("ccunseen.batch")}) AS batch, toInt64OrZero(${text("ccunseen.from")}) AS export_from,
      toInt64OrZero(${text("ccunseen.to")}) AS export_to, exported_at AS exported_ms, ${text("ccunseen.basis")} AS export_basis, ${text("ccunseen.coverage")} AS export_coverage,
      toInt64OrZero(${text("ccunseen.span_start")}) AS span_start, ${text("ccunseen.anchor")} AS anchor,
      ${keyOf(shape.by)} AS by_key
    ${rowsOf(shape, "api_request", where)}
    LIMIT 1 BY sipHash128(session, time_ms, batch, request_id,
      if(${text("event.sequence")} != '', ${text("event.sequence")}, concat(source, ' ', toString(counts))))`;
}

/** Where the client and exports overlap in a session, only the fuller batch. */
function countedRequests(shape: QueryShape, where = "1"): string {
  if (!shape.hasExports) return `(${distinctRequests(shape, where)})`;
  const exportRows = (more: string): string =>
    rowsOf(shape, "api_request", `${text("ccunseen.exported_at")} != '' AND ${more}`);
  const overlapping = `(${distinctRequests(shape, `${SESSION} IN (SELECT ${SESSION} ${exportRows(where)})`)})`;
  const anchors = (isNamed: boolean): string =>
    `SELECT ${text("ccunseen.anchor")} ${exportRows(`${isNamed ? "NOT " : ""}startsWith(${SESSION}, 'unnamed-')`)}`;
  // Each batch is (rank, from, to, whether all its requests are the client's own and have ids).
  const ranked = `
    SELECT session AS batch_session, groupArray((rank, from_ms, to_ms, identified)) AS batches FROM (
      SELECT session, (countIf(batch = '' OR (request_count = 1 AND cost IS NOT NULL)), batch = '', count(), max(exported_ms), batch) AS rank,
        min(if(batch = '', sent_ms, toFloat64(export_from))) AS from_ms,
        least(max(if(batch = '', time_ms + 1000, export_to)), max(time_ms) + 1000) AS to_ms, min(batch = '' AND request_id != '') AS identified
      FROM ${overlapping} WHERE usable GROUP BY session, batch)
    GROUP BY session`;
  return `(
    SELECT * FROM (
      SELECT each_request.*, batches, (session, request_id) IN (SELECT session, request_id FROM ${overlapping} WHERE usable AND batch = '') AS sent_by_client,
        arrayFirst(each -> each.1.5 = batch, batches).1 AS own_rank
      FROM (${distinctRequests(shape, where)}) AS each_request LEFT JOIN (${ranked}) AS ranked ON session = batch_session)
    WHERE NOT arrayExists(other -> other.1 > own_rank
        AND if(other.4 AND request_id != '', sent_by_client, other.2 <= time_ms AND other.3 >= if(batch = '', time_ms, span_start)), batches)
      AND NOT (startsWith(session, 'unnamed-') AND anchor != '' AND (anchor IN (${anchors(true)})
        OR anchor IN (SELECT ${text("tool_use_id")} ${rowsOf(shape, "tool_result", `${text("tool_use_id")} IN (${anchors(false)})`)}))))`;
}

/** Requests without dollars are priced by our table, which depends on the day and on the size of the prompt. */
function groups({ tiers }: QueryShape, key: string, agent: string, from: string): string {
  return `
    SELECT ${key} AS group_key, ${agent} AS group_agent, source, model, fast, exported_ms > 0 AS is_exported, export_basis,
      export_coverage, usable, argMaxIf(version, time_ms, version != '') AS last_version, sum(request_count) AS sum_requests,
      sum(input) AS sum_input, sum(output) AS sum_output, sum(cache_read) AS sum_cache_read, sum(cache_write) AS sum_cache_write,
      sum(cache_write_1h) AS sum_cache_write_1h, sumKahan(cost) AS sum_cost, max(prompt) AS peak_prompt,
      min(sent_ms) AS first_sent, max(time_ms) AS last_ended
    FROM ${from}
    GROUP BY group_key, group_agent, source, model, fast, is_exported, export_basis, export_coverage, usable,
      request_count IS NULL, input IS NULL, ${priceTierSql(tiers)},
      if(cost IS NULL, intDiv(time_ms, 86400000) * 2 + (cache_write_1h IS NULL), -1)`;
}

export function probeQuery(shape: QueryShape): string {
  return `SELECT count() AS found, countIf(${text("ccunseen.exported_at")} != '') AS exported,
    ${shape.by === undefined ? 0 : `countIf(${either("{by:String}")} != '')`} AS with_key ${rowsOf(shape, "api_request", "1")}`;
}

export function totalsQuery(shape: QueryShape): string {
  return groups(shape, "''", "''", countedRequests(shape));
}

export function costliestSessionsQuery(shape: QueryShape): string {
  return `
    SELECT session, count() OVER () AS sessions, sum(session_agent_ms) OVER () AS agent_ms FROM (
      SELECT session, sum(part_cost) AS session_cost, sum(part_ms) AS session_agent_ms FROM (
        SELECT session, sum(cost) AS part_cost, if(agent_id = '', NULL, max(time_ms) - min(sent_ms)) AS part_ms
        FROM ${countedRequests(shape)} WHERE usable GROUP BY session, agent_id)
      GROUP BY session)
    ORDER BY session_cost DESC NULLS LAST, session LIMIT {sessions:UInt32}`;
}

export function sessionGroupsQuery(shape: QueryShape): string {
  return groups(shape, "session", "agent_id", countedRequests(shape, IN_TOP));
}

/**
 * Draws sessions with a chance that follows their cost: laid end to end, those that hold one of some evenly spaced
 * dollars. A session without dollars goes by its tokens, which the weight allows for.
 */
export function sampleQuery(shape: QueryShape): string {
  return `
    SELECT session, requests, weight FROM (
      SELECT session, requests, size, sum(size) OVER () / {sample:UInt32} AS spacing,
        sum(size) OVER (ORDER BY sipHash64(session), session ROWS UNBOUNDED PRECEDING) AS reached,
        if(count() OVER () <= {sample:UInt32} OR size >= spacing, 1, spacing / size) AS weight
      FROM (
        SELECT session, count() AS requests, sum(coalesce(cost, (input + cache_write + 5 * output + cache_read / 10) * 3e-6, 0)) AS size
        FROM ${countedRequests(shape)} WHERE usable AND request_count = 1 GROUP BY session))
    WHERE weight = 1 OR round(reached / spacing) > round((reached - size) / spacing)`;
}

/** With the columns of a group. */
export function singleRequestsQuery(shape: QueryShape): string {
  return `
    SELECT session AS group_key, agent_id AS group_agent, source, model, fast, version AS last_version, input AS sum_input,
      output AS sum_output, cache_read AS sum_cache_read, cache_write AS sum_cache_write, cache_write_1h AS sum_cache_write_1h,
      cost AS sum_cost, sent_ms AS first_sent, time_ms AS last_ended
    FROM ${countedRequests(shape, IN_TOP)} WHERE usable AND request_count = 1
    ORDER BY session, time_ms LIMIT {requests:UInt32} BY session`;
}

export function agentToolsQuery(shape: QueryShape): string {
  const identity = `(Timestamp, ${text("event.sequence")}, ${text("tool_use_id")})`;
  return `
    SELECT ${SESSION} AS session, ${text("agent_id")} AS agent_id, uniqExact(${identity}) AS calls,
      uniqExactIf(${identity}, has(JSONExtract({reading:String}, 'Array(String)'), ${text("tool_name")})) AS reading_calls
    ${rowsOf(shape, "tool_result", `${text("agent_id")} != '' AND ${IN_TOP}`)} GROUP BY session, agent_id`;
}

/** The keys beyond the costliest are added up under one, so that the answer stays small whatever `--by` is. */
export function keyGroupsQuery(shape: QueryShape, capped: boolean): string {
  const requests = countedRequests(shape);
  if (shape.by === "agent") {
    const type = "if(source = 'agent:custom', 'custom', extract(source, '^agent:(?:builtin|custom):(.+)$'))";
    const key = `multiIf(startsWith(source, 'repl_main_thread') OR source = 'sdk', '(main thread)', agent_id != '' AND agent_type != '', agent_type,
      ${type} != '', ${type}, agent_id != '', agent_id, source = 'agent', '', '(no agent)')`;
    return groups(
      shape,
      key,
      "''",
      `(SELECT *, max(${type}) OVER (PARTITION BY session, agent_id) AS agent_type FROM ${requests})`,
    );
  }
  const costliest = `SELECT by_key FROM ${requests} GROUP BY by_key ORDER BY sum(cost) DESC NULLS LAST, by_key LIMIT {keys:UInt32}`;
  return groups(shape, capped ? `if(by_key IN (${costliest}), by_key, '(other)')` : "by_key", "''", requests);
}
