/** What `compare` and `ci --baseline` need of a saved report. A field that is faulty or missing is unknown. */

import * as v from "valibot";
import { REBUILD_REASONS } from "../claude/cache.js";
import { withoutAccountId } from "../claude/model-id.js";
import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, BASES, TOKEN_KINDS } from "../claude/usage.js";
import { asName, asObject } from "../facts/values.js";
import { COST_CAUSES } from "../report/causes.js";
import type { AgentReport, Report } from "../report/report.js";
import { UserError } from "../util/errors.js";
import { readJsonFile } from "./json-file.js";
import type { ProfileOptions } from "./profiles.js";

const SCHEMA_VERSION = 1;

const amount = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER));
const figure = v.fallback(v.nullable(amount), null);
const name = v.fallback(v.pipe(v.unknown(), v.transform(asName)), null);
const basis = v.fallback(v.pipe(v.unknown(), v.transform(asBasis)), null);
const flag = v.fallback(v.boolean(), false);

function section<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  return v.fallback(v.object(entries), v.parse(v.object(entries), {}));
}

const SPEND = {
  requests: figure,
  tokens: v.fallback(v.nullable(v.object(v.entriesFromList(TOKEN_KINDS, amount))), null),
  tokensIsFloor: flag,
  costUsd: figure,
  basis,
};
const SOURCE = section({
  source: v.fallback(v.string(), UNKNOWN_SOURCE),
  ...SPEND,
  unseen: v.fallback(v.nullable(v.boolean()), null),
  uncostedRequests: v.fallback(v.optional(amount), undefined),
});
const ACCOUNT = {
  ...SPEND,
  costIsFloor: flag,
  requestsIsFloor: flag,
  bySource: v.fallback(v.array(SOURCE), []),
  summaryShare: figure,
  summaryShareBasis: basis,
  summaries: section(
    v.entriesFromList(
      ["sent", "timerFired", "forked", "fromNotes", "skippedUnchanged", "skippedOther", "messagesReread"],
      figure,
    ),
  ),
  hidden: section({ requests: figure, costUsd: figure, share: figure, basis }),
  coverage: section({ summaries: v.fallback(amount, 0), hidden: v.fallback(amount, 0) }),
  peakTokens: figure,
  agentMinutes: figure,
  byCause: v.fallback(
    v.array(v.object({ cause: v.picklist(COST_CAUSES), costUsd: amount, share: amount, basis: v.picklist(BASES) })),
    [],
  ),
  costByTokenKind: SPEND.tokens,
  cacheRebuilds: v.fallback(
    v.nullable(
      v.array(v.object({ reason: v.picklist(REBUILD_REASONS), count: amount, tokens: amount, costUsd: figure })),
    ),
    null,
  ),
  inferredSummaries: v.fallback(
    v.nullable(v.object({ sent: amount, costUsd: figure, share: figure, atMost: flag })),
    null,
  ),
  recaps: figure,
};
const AGENT = v.object({ id: v.string(), type: name });
const ACTIVITY = v.object({
  prompts: figure,
  startupTokens: figure,
  ...v.entriesFromList(
    ["steps", "stepTokens", "reads", "rangedReads", "measuredReads", "readTokens", "readingTokens", "delegatedTokens"],
    amount,
  ),
});
const SESSION = section({
  id: name,
  clientVersion: name,
  ...ACCOUNT,
  summariesOff: flag,
  agents: v.fallback(v.array(AGENT), []),
  activity: v.fallback(v.nullable(ACTIVITY), null),
});
const REPORT = v.object({
  schemaVersion: v.literal(SCHEMA_VERSION),
  scope: section({
    sessions: figure,
    from: name,
    to: name,
    since: name,
    until: name,
    project: v.optional(v.unknown()),
  }),
  totals: v.object({ ...ACCOUNT, coverage: section({ summaries: figure, hidden: figure }) }),
  sessions: v.fallback(v.array(SESSION), []),
  by: v.fallback(v.optional(v.string()), undefined),
  groups: v.fallback(v.optional(v.array(section({ key: v.fallback(v.string(), ""), ...ACCOUNT }))), undefined),
  models: v.fallback(v.array(v.string()), []),
});

export async function readSavedReport(
  path: string,
  cwd: string,
  { redactor, project }: ProfileOptions,
): Promise<Report> {
  const report = await readJsonFile(path, cwd, checkSavedReport);
  if (project !== undefined && report.scope.project === undefined)
    throw new UserError(
      `${path}: it was saved without --project, so it holds other projects too. Save it again with it.`,
    );
  return redactor?.savedReport(report) ?? report;
}

function checkSavedReport(value: unknown): Report {
  // `ci --format json` holds the report whole.
  const saved = asObject(asObject(value)?.report) ?? asObject(value);
  if (Number(saved?.schemaVersion) > SCHEMA_VERSION)
    throw new UserError(`it was written by a newer release (schema version ${saved?.schemaVersion}). Update ccunseen.`);
  const { success, output } = v.safeParse(REPORT, saved);
  if (!success) throw new UserError("it is not a saved report. Make one with `ccunseen analyze --format json`.");
  const { project, ...scope } = output.scope;
  const sessions = scope.sessions ?? output.sessions.length;
  const { coverage, summaryShare, hidden } = output.totals;
  return {
    ...output,
    totals: {
      ...output.totals,
      coverage: {
        summaries: coverage.summaries ?? Number(summaryShare !== null),
        hidden: coverage.hidden ?? Number(hidden.share !== null),
      },
    },
    scope: { ...scope, ...(project !== undefined && { project: null }), timezone: "UTC", inputs: {}, sessions },
    sessions: output.sessions.map((each) => ({
      ...each,
      title: null,
      project: null,
      branch: null,
      attributes: null,
      start: null,
      end: null,
      // Only `--redact` reads them, for the teammates' names.
      agents: each.agents as AgentReport[],
    })),
    // Reports of the first release can hold an account's number.
    models: output.models.map(withoutAccountId),
    groups: output.groups?.map((each) => (output.by === "model" ? { ...each, key: withoutAccountId(each.key) } : each)),
    weeks: null,
    plan: null,
    saved: null,
    findings: [],
    advice: [],
    limitHits: [],
    warnings: [],
  };
}
