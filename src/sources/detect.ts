import { applicationIdIn, HISTORY_ID } from "../store/formats.js";
import { withoutColours } from "./io/lines.js";
import { detectFraming, type Framing } from "./otlp/framing.js";

type JsonKind = "transcript" | "agent-meta" | "otlp-json" | "stored-logs" | "headless" | "report";

export type Format =
  | { kind: JsonKind; prefix: RegExp | null }
  | { kind: "otlp-binary"; framing: Framing }
  | { kind: "debug-log" | "store" | "history" | "zstd" | "console" };

const SQLITE_MAGIC = "SQLite format 3\0";
const ZSTD_MAGIC = "\x28\xb5\x2f\xfd";
const QUICK_LOOK_BYTES = 2048;
const LOG_LINE = /^(?:[^"]*\d{4}-\d\d-\d\dT[\d:.]+Z |[^"]{0,80} |)\[(?:DEBUG|INFO|WARN|ERROR|VERBOSE)\] /;
/** Any program's log can have such lines, but not with these words. */
const CLIENT_WORDS = /\] (?:MDM settings|\[(?:STARTUP|API REQUEST|API:timing|AgentSummary|Stall|engine)\])/;
/** A debug log quotes JSON too, so after one of its lines only these keys count. */
const SURE_SIGN = /"(?:resourceLogs|parentUuid|parent_tool_use_id|total_cost_usd|claude_code_version)"\s*:/;
/** `OTEL_LOGS_EXPORTER=console` prints JavaScript objects. */
const CONSOLE_SIGN = /\b(?:body|name): ["'](?:claude_code\.|com\.anthropic\.claude_code)/;
const JSON_LINE = /^([^"{]{0,200}?)\s{0,64}(?:\[\s{0,64})?(?:\{\s*(?:"|$)|\[\s*$)/;

/** Inside a JSON string every quote is escaped, so these match only real keys. The earliest match decides. */
const SIGNS: [JsonKind, RegExp][] = [
  ["otlp-json", /"resource(?:Logs|Metrics|Spans)"\s*:/],
  ["stored-logs", /"resultType"\s*:\s*"streams"|"_(?:shards|source)"\s*:|"\s*:\s*"claude_code\.\w+"/],
  ["transcript", /"(?:parentUuid|isSidechain|leafUuid)"\s*:|"type"\s*:\s*"(?:file-history-snapshot|cost-state)"/],
  ["report", /"schemaVersion"\s*:\s*\d/],
  ["agent-meta", /"agentType"\s*:/],
];
const HEADLESS_SIGN =
  /"(?:parent_tool_use_id|total_cost_usd|total_cost|claude_code_version|num_turns)"\s*:|"subtype"\s*:\s*"(?:init|hook_started)"/;
/** Other programs' JSON logs have these keys too. */
const WEAK_TRANSCRIPT_SIGN = /"(?:sessionId|requestId)"\s*:/;
const ASSISTANT_SIGN = /"type"\s*:\s*"assistant"/;

/** Tells an input's kind from its first bytes, as `plainBytes` gives them. `isLast`: no more will be shown. */
export function detect(head: Buffer, isLast = true): Format | null {
  const magic = head.toString("latin1", 0, SQLITE_MAGIC.length);
  if (magic === SQLITE_MAGIC) return { kind: applicationIdIn(head) === HISTORY_ID ? "history" : "store" };
  if (magic.startsWith(ZSTD_MAGIC) || magic.startsWith(ZSTD_MAGIC, 4)) return { kind: "zstd" };
  const framing = detectFraming(head);
  if (framing) return { kind: "otlp-binary", framing };
  const quickLook = detectText(head.toString("latin1", 0, QUICK_LOOK_BYTES), false);
  return quickLook ?? (isLast ? detectText(head.toString("latin1"), true) : null);
}

/** For a whole file of no known kind: JSON that was cut before any key that tells. */
export function isCutJson(text: string): boolean {
  const count = (brackets: RegExp): number => text.match(brackets)?.length ?? 0;
  return /^\s*(?:\[\s*)?(?:\{\s*(?:"|$)|$)/.test(text) && count(/[{[]/g) > count(/[}\]]/g);
}

function detectText(raw: string, lastResort: boolean): Format | null {
  const text = withoutColours(raw);
  let json: Format | null | undefined;
  let hasLogLine = false;
  for (let start = 0; start < text.length; ) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    const line = text.slice(start, Math.min(end, start + 400));
    const isLogLine = LOG_LINE.test(line);
    if (isLogLine && CLIENT_WORDS.test(line)) return { kind: "debug-log" };
    hasLogLine ||= isLogLine;
    const prefix = json === undefined ? JSON_LINE.exec(line)?.[1] : undefined;
    if (
      prefix !== undefined &&
      (!hasLogLine || startsRecord(text.slice(start, start + QUICK_LOOK_BYTES * 16), prefix))
    ) {
      const kind = jsonKind(text.slice(start), lastResort);
      json = kind && { kind, prefix: prefixPattern(prefix) };
      if (json) return json;
    }
    start = end + 1;
  }
  if (!lastResort) return null;
  if (CONSOLE_SIGN.test(text)) return { kind: "console" };
  return hasLogLine ? { kind: "debug-log" } : null;
}

/** Among log lines: the JSON is all of its line's message, and is surely one of ours. */
function startsRecord(text: string, prefix: string): boolean {
  return !/\[[A-Z]+\] +\S/.test(prefix) && SURE_SIGN.test(text);
}

function jsonKind(text: string, lastResort: boolean): JsonKind | null {
  let best: JsonKind | null = null;
  let bestAt = text.search(HEADLESS_SIGN);
  if (bestAt >= 0) best = "headless";
  for (const [kind, sign] of SIGNS) {
    const at = text.search(sign);
    if (at < 0 || (best !== null && at > bestAt)) continue;
    best = kind;
    bestAt = at;
  }
  const weakAt = text.search(WEAK_TRANSCRIPT_SIGN);
  if (weakAt >= 0 && (best === null || best === "agent-meta" || (best === "report" && weakAt < bestAt)))
    return "transcript";
  // A meta file is one small object; in a longer text its key is something else's.
  if (best === "agent-meta" && !lastResort) return null;
  return best ?? (lastResort && ASSISTANT_SIGN.test(text) ? "transcript" : null);
}

/** Matches prefixes of the same shape: the digits of a time stamp or a line number change from line to line. */
function prefixPattern(prefix: string): RegExp | null {
  if (prefix.trim() === "") return null;
  const shape = prefix
    .trim()
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(/\d+/g, "\\d+")
    .replace(/\s+/g, "\\s+");
  return new RegExp(`^\\s*${shape} ?`);
}
