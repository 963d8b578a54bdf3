import { type FileFormat, STORE_ID } from "./formats.js";

/**
 * docs/commands.md describes the result. No column of the key can be NULL, so an unknown `time_ms` is 0 and an unknown
 * `session_id` is ''. A `batch` row is a `BatchEvent`, with its own fields as JSON in `attributes`.
 * The view `requests` leaves out what an export repeats, by the rules of `ledger/dedupe/overlaps.ts`.
 */
const MIGRATIONS = [
  `CREATE TABLE store.events (
    time_ms INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    event_key TEXT NOT NULL,
    received_ms INTEGER NOT NULL,
    name TEXT NOT NULL,
    sequence INTEGER,
    agent_id TEXT,
    request_id TEXT,
    version TEXT,
    source TEXT,
    model TEXT,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    cache_write_1h_tokens INTEGER,
    cost_usd REAL,
    duration_ms REAL,
    fast INTEGER,
    attributes TEXT,
    status_code INTEGER,
    tool TEXT,
    tool_use_id TEXT,
    result_bytes INTEGER,
    agent_type TEXT,
    exported_ms INTEGER,
    export_batch TEXT,
    export_basis TEXT,
    export_requests INTEGER,
    export_from_ms INTEGER,
    export_to_ms INTEGER,
    export_span_start_ms INTEGER,
    export_anchor TEXT,
    export_coverage TEXT,
    PRIMARY KEY (time_ms, session_id, event_key)
  ) WITHOUT ROWID;

  CREATE INDEX store.exported_events ON events (session_id, export_anchor) WHERE exported_ms IS NOT NULL;

  CREATE VIEW store.requests AS
  WITH exported AS (
    SELECT DISTINCT session_id, export_anchor FROM events WHERE exported_ms IS NOT NULL
  ), accounts AS (
    SELECT session_id, coalesce(export_batch, '') AS batch,
      min(coalesce(export_from_ms, time_ms - coalesce(duration_ms, 0))) AS from_ms,
      min(max(coalesce(export_to_ms, 9e15)), max(time_ms) + 1000) AS to_ms,
      total(exported_ms IS NULL OR (export_requests = 1 AND cost_usd IS NOT NULL)) AS priced,
      max(exported_ms IS NULL) AS own, count(*) AS records, max(coalesce(exported_ms, 0)) AS sent_ms,
      min(exported_ms IS NULL AND request_id IS NOT NULL) AS identified
    FROM events WHERE name = 'api_request' AND session_id IN (SELECT session_id FROM exported) GROUP BY 1, 2
  ), beaten AS MATERIALIZED (
    SELECT a.session_id, a.batch, b.from_ms, b.to_ms, b.identified FROM accounts a JOIN accounts b USING (session_id)
    WHERE (b.priced, b.own, b.records, b.sent_ms, b.batch) > (a.priced, a.own, a.records, a.sent_ms, a.batch)
  )
  SELECT e.* FROM events e
  WHERE name = 'api_request' AND (session_id NOT IN (SELECT session_id FROM exported) OR (
    NOT EXISTS (
      SELECT 1 FROM beaten b WHERE b.session_id = e.session_id AND b.batch = coalesce(e.export_batch, '')
        AND iif(b.identified AND e.request_id IS NOT NULL,
          e.session_id || ' ' || e.request_id IN (
            SELECT session_id || ' ' || request_id FROM events WHERE name = 'api_request' AND exported_ms IS NULL
              AND request_id IS NOT NULL AND session_id IN (SELECT session_id FROM exported)),
          b.from_ms <= e.time_ms AND b.to_ms >= coalesce(e.export_span_start_ms, e.time_ms)))
    AND (session_id NOT LIKE 'unnamed-%' OR export_anchor IS NULL OR export_anchor NOT IN (
      SELECT tool_use_id FROM events WHERE tool_use_id IS NOT NULL
      UNION SELECT export_anchor FROM exported WHERE export_anchor IS NOT NULL AND session_id NOT LIKE 'unnamed-%'))));`,
];

export const STORE: FileFormat = { name: "store", applicationId: STORE_ID, migrations: MIGRATIONS };
