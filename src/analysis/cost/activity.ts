import { isMain } from "../../claude/query-source.js";
import type { Calls, Profile, PromptParts, Request } from "../../profile/profile.js";
import type { Activity } from "../../report/report.js";

/** It needs no text of the transcripts, so a history and events give the same figures. */
export function activityOf({ session, requests }: Profile): Activity | null {
  const counts = { steps: 0, stepTokens: 0, reads: 0, rangedReads: 0 };
  const growths = { measuredReads: 0, readTokens: 0, readingTokens: 0, delegatedTokens: 0 };
  let prompts: number | null = null;
  /** By index: the calls of the replies that only read, until the next request shows what that added. */
  const readers = new Map<number | null, Calls>();
  for (const [index, request] of session.itemised ? requests.entries() : []) {
    const { parts, calls, source, previous } = request;
    // Events do not tell the user's prompts from a subagent's reports.
    if (request.inTranscript && isMain(source)) prompts = (prompts ?? 0) + Number(request.prompted);
    counts.reads += calls?.knownReads ?? 0;
    counts.rangedReads += calls?.rangedReads ?? 0;
    if (!parts) continue;
    counts.steps++;
    counts.stepTokens += request.promptTokens ?? 0;
    if (calls && calls.reading === calls.all) readers.set(index, calls);
    const [reader, tokens] = [readers.get(previous), growthOf(request, parts)];
    readers.delete(previous);
    if (!reader || tokens === null) continue;
    growths.readingTokens += tokens;
    if (!isMain(source)) growths.delegatedTokens += tokens;
    if (reader.reads < reader.all) continue;
    growths.measuredReads += reader.all;
    growths.readTokens += tokens;
  }
  const first = session.continued ? undefined : requests.find(({ source }) => isMain(source))?.parts;
  const startupTokens = first && !first.before ? first.startup : null;
  return counts.steps === 0 ? null : { prompts, startupTokens, ...counts, ...growths };
}

/** What came in since the previous request. Null if something other than tool results is known to be in it. */
function growthOf({ prompted }: Request, { incoming, before, compaction, missReason }: PromptParts): number | null {
  const tokens = incoming - (before?.incoming ?? 0);
  return prompted || compaction || missReason || tokens < 0 ? null : tokens;
}
