import type { PriceFile } from "../claude/prices.js";
import type { ReceiverHealth, RefusalReason } from "../report/receiver.js";
import type { Account, Report } from "../report/report.js";
import type { Environment } from "../sources/locations.js";

/** What every reading function takes. Each option is the command-line flag of the same name. */
export interface ReadingOptions {
  /** A day, `today`, `yesterday`, a time or an age such as `7d`. A day given as `until` is included. */
  since?: string | undefined;
  until?: string | undefined;
  /** An IANA name. Default: the machine's. */
  timezone?: string | undefined;
  /** A session id, or the start of one. */
  session?: string | undefined;
  /** A name as `by: "project"` gives it, its end, or a folder such as `.`. */
  project?: string | undefined;
  /** A price file's path, or its content. */
  prices?: string | PriceFile | undefined;
  redact?: boolean | undefined;
  /** Look for the transcripts that belong to the given inputs. Default: true. */
  discover?: boolean | undefined;
  /** Default: true. */
  cache?: boolean | undefined;
  /** With no paths. By default the history is read. With `true` it is also brought up to date, and with `false` neither. */
  history?: boolean | undefined;
  /** Told when the history gets its first records. */
  onHistoryStarted?: ((path: string) => void) | undefined;
  /** Event attributes to keep, so that `by` can group on them. */
  keepAttributes?: string[] | undefined;
  /** Default: chosen by the size of the input. */
  threads?: number | undefined;
  /** Default: the process's. */
  cwd?: string | undefined;
  env?: Environment | undefined;
  /** What the path `-` reads. */
  stdin?: AsyncIterable<Uint8Array | string> | undefined;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

export interface AnalyzeOptions extends ReadingOptions {
  /** A key that `--by` takes, such as `day` or `model`, or a kept attribute. */
  by?: string | undefined;
  /** A ClickHouse HTTP URL, to read in place of files. Credentials come from `CLICKHOUSE_USER` and `CLICKHOUSE_PASSWORD`. */
  clickhouse?: string | undefined;
  /** Default: `otel_logs`. */
  table?: string | undefined;
  /** How long ClickHouse may take over one query, in seconds. Default: 120. */
  timeout?: number | undefined;
}

export interface PlanOptions extends Omit<AnalyzeOptions, "by"> {
  /** Such as `compact-window=200k`. The plan is then exactly these changes. */
  try?: string[] | undefined;
  /** Such as `reread=0`. */
  assume?: string[] | undefined;
}

export interface UndoOptions extends Pick<ReadingOptions, "env"> {
  /** Make the change. Without it, the change is only reported. */
  yes?: boolean | undefined;
}

export interface ApplyOptions extends Omit<PlanOptions, "clickhouse" | "table" | "timeout" | "redact">, UndoOptions {
  /** Keep a block of rules in the working folder's CLAUDE.md, in place of changing settings. */
  rules?: boolean | undefined;
}

export interface SavingsOptions extends Omit<ReadingOptions, "redact">, Pick<PlanOptions, "assume"> {}

export interface CompareOptions extends AnalyzeOptions {
  /** The paths that a period is taken from. Default: the Claude folder, its history and the default store. */
  inputs?: string[] | undefined;
}

export interface ReceiveOptions
  extends Pick<AnalyzeOptions, "by" | "timezone" | "prices" | "redact" | "keepAttributes" | "cwd" | "env"> {
  /** Default: 127.0.0.1. Any other than loopback needs a token. */
  host?: string | undefined;
  /** Default: 4318. 0 takes a free port. */
  httpPort?: number | undefined;
  /** Default: 4317. Null for no gRPC. */
  grpcPort?: number | null | undefined;
  store?: string | undefined;
  token?: string | undefined;
  /** Such as `90d`, `6mo` or `1y`. */
  retention?: string | undefined;
  /** Told how many events the retention deleted, and before which time they lay. */
  onDeleted?: ((count: number, before: string) => void) | undefined;
  /** Told of each refused request and each failure of the store. */
  onProblem?: ((message: string) => void) | undefined;
  /** If given, it is told of refused requests in place of `onProblem`. */
  onRefusal?: ((reason: RefusalReason, message: string) => void) | undefined;
}

export interface RunningReceiver {
  host: string;
  httpPort: number;
  grpcPort: number | null;
  store: string;
  eventsStored(): number;
  /** What `GET /health` answers. */
  health(): ReceiverHealth;
  /** Of what has arrived since the start. */
  report(): Report;
  /** Stops listening, and finishes the requests in flight. */
  close(): Promise<void>;
}

export interface ContextOptions extends ReadingOptions {
  /** With no paths: every session, not only the latest. */
  all?: boolean | undefined;
  /** The same. On the command line it also keeps the tables short, where `all` lists everything. */
  overview?: boolean | undefined;
  /** Also give commands' arguments, URLs' queries, search patterns and prompts' first words. */
  withText?: boolean | undefined;
}

export interface WhyOptions extends ReadingOptions, Pick<ContextOptions, "withText"> {
  /** Every row, and every point of a session's curve. */
  all?: boolean | undefined;
}

/** Written as on the command line: `"10%"`, `"$5"`, `"150k"`. Numbers are fractions, dollars and tokens. */
export interface LimitOptions {
  maxSummaryShare?: string | number | undefined;
  maxHiddenShare?: string | number | undefined;
  maxCost?: string | number | undefined;
  maxContext?: string | number | undefined;
}

export interface CiOptions extends AnalyzeOptions, LimitOptions {
  /** Judge a cost that is a floor by what is known of it. */
  acceptFloors?: boolean | undefined;
  /** Hold each session to these limits, not the total. */
  perSession?: boolean | undefined;
  /** The path of a saved report. */
  baseline?: string | undefined;
  maxIncrease?: string | number | undefined;
  /** Default: `ccunseen.config.json`, if it exists. */
  config?: string | undefined;
}

export type StatusOptions = Pick<ReadingOptions, "prices" | "timezone" | "cwd" | "env">;

export type HistoryOptions = Pick<ReadingOptions, "timezone" | "env">;

/** Give one of the three. */
export interface ForgetOptions extends HistoryOptions {
  /** A session id, or the start of one. */
  session?: string | undefined;
  /** A day, a time or an age: the sessions that ended before it. */
  before?: string | undefined;
  all?: boolean | undefined;
}

/** What the history holds. */
export interface HistoryReport {
  schemaVersion: 1;
  path: string;
  bytes: number;
  sessions: number;
  /** The first and the last request. */
  from: string | null;
  to: string | null;
  totals: Account;
  /** Each Claude folder with how many of its files are kept, and how many of those are gone from this machine. */
  folders: { path: string; files: number; goneFiles: number }[];
  warnings: Report["warnings"];
}

export interface ForgetResult extends HistoryReport {
  forgottenSessions: number;
  /** Files of those sessions that are still in a Claude folder, so that the next run keeps them again. */
  filesStillThere: number;
}

export interface EstimateOptions extends Pick<ReadingOptions, "prices" | "cwd"> {
  /** An id, or a family for its newest model. Default: `sonnet`. */
  model?: string | undefined;
  /** Default: `140k`. */
  context?: string | number | undefined;
  /** Default: 60. */
  minutes?: string | number | undefined;
  /** Default: 1. */
  agents?: string | number | undefined;
  /** Default: `notes`. */
  mode?: "fork" | "notes" | undefined;
}

export interface ExportOptions extends Omit<ReadingOptions, "redact"> {
  /** The collector's base URL or its logs URL. Default: by the `OTEL_EXPORTER_OTLP_*` variables. */
  endpoint?: string | undefined;
  /** Added to every record, such as `{ team: "payments" }`, over those of `OTEL_RESOURCE_ATTRIBUTES`. */
  attributes?: Record<string, string> | undefined;
  dryRun?: boolean | undefined;
  onSent?: ((delivered: number, total: number) => void) | undefined;
  /** Told before each pause that the collector asks for. */
  onWait?: ((ms: number) => void) | undefined;
}

export interface ExportResult {
  schemaVersion: 1;
  endpoint: string | null;
  dryRun: boolean;
  sessions: number;
  /** One for each request, and one for each remainder of a total. */
  records: number;
  delivered: number;
  /** Why not all were delivered; null if they were, or in a dry run. */
  failure: string | null;
  totals: Account;
  warnings: Report["warnings"];
}
