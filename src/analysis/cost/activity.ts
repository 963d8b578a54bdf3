import { isMain } from "../../claude/query-source.js";
import { READ } from "../../claude/tool-names.js";
import type { PromptParts, Request, Session } from "../../ledger/ledger.js";
import type { Activity } from "../../report/report.js";

/** It needs no text of the transcripts, so a history and events give the same figures. */
export function activityOf({ requests, itemised }: Session): Activity | null {
  const counts = { steps: 0, stepTokens: 0, reads: 0, rangedReads: 0 };
  const growths = { measuredReads: 0, readTokens: 0, readingTokens: 0, delegatedTokens: 0 };
  let prompts: number | null = null;
  /** The requests whose replies only read, until the next request shows what that added. */
  const readers = new Map<PromptParts | null, Request>();
  for (const request of itemised ? requests : []) {
    const { parts, tools, source } = request;
    if (request.inTranscript && isMain(source)) prompts = (prompts ?? 0) + Number(request.prompted);
    for (const { isRanged } of tools ?? []) {
      if (isRanged !== undefined) counts.reads++;
      if (isRanged) counts.rangedReads++;
    }
    if (!parts) continue;
    counts.steps++;
    counts.stepTokens += request.promptTokens ?? 0;
    if (tools?.every(({ onlyRead }) => onlyRead)) readers.set(parts, request);
    const reader = readers.get(parts.previous);
    const tokens = growthOf(request, parts);
    readers.delete(parts.previous);
    if (!reader?.tools || tokens === null) continue;
    growths.readingTokens += tokens;
    if (!isMain(source)) growths.delegatedTokens += tokens;
    if (reader.tools.some(({ name }) => name !== READ)) continue;
    growths.measuredReads += reader.tools.length;
    growths.readTokens += tokens;
  }
  return counts.steps === 0 ? null : { prompts, ...counts, ...growths };
}

/** What came in since the previous request. Null if something other than tool results is known to be in it. */
function growthOf({ prompted }: Request, { incoming, previous, compaction, missReason }: PromptParts): number | null {
  const tokens = incoming - (previous?.incoming ?? 0);
  return prompted || compaction || missReason || tokens < 0 ? null : tokens;
}
