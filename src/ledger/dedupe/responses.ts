/** Each response of transcripts and headless output once, with the session that paid for it. */

import { mergeUsage, ResponseIndex } from "../../facts/response-index.js";
import { ApiResponse } from "../../facts/transcript.js";
import { compareText, type Writable } from "../../util/collections.js";
import { onceEach } from "../../util/searches.js";
import type { InputPart, RecordedSession } from "./sessions.js";

export interface SeenResponse {
  readonly response: Readonly<ApiResponse>;
  readonly owner: string;
  /** Every session whose files have it, the owner too. */
  readonly holders: readonly string[];
  /** The response that it continues, which for a fork's first is its parent's. */
  readonly previous: SeenResponse | null;
}

type Sessions = ReadonlyMap<string, RecordedSession>;

export function seenResponses(parts: InputPart[], sessions: Sessions): SeenResponse[] {
  const index = new ResponseIndex<Writable<SeenResponse>>((seen) => seen.response);
  const distinct: SeenResponse[] = [];
  const copiesOf = onceEach((_session: string) => new Set<SeenResponse>());
  for (const { part } of parts) {
    const holders = [part.sessionId];
    const own: Writable<SeenResponse>[] = [];
    for (const response of part.responses) {
      const seen = { response, owner: part.sessionId, holders, previous: null };
      const known = index.findOrAdd(seen);
      if (known) {
        addHolder(known, part.sessionId, copiesOf(part.sessionId));
        Object.assign(known, merged(known, seen, sessions));
      } else distinct.push(seen);
      own.push(known ?? seen);
    }
    // A copy can lack the lines before it, so any file that has them decides.
    for (const [place, { previous }] of part.responses.entries())
      if (previous !== null) (own[place] as Writable<SeenResponse>).previous ??= own[previous] ?? null;
  }
  return distinct;
}

/** `copies` are the responses that list the session as a later holder. */
function addHolder(known: Writable<SeenResponse>, session: string, copies: Set<SeenResponse>): void {
  if (known.holders[0] === session || copies.has(known)) return;
  copies.add(known);
  // All responses of a part share their list of one holder.
  if (known.holders.length === 1) known.holders = [...known.holders, session];
  else (known.holders as string[]).push(session);
}

function merged(known: SeenResponse, again: SeenResponse, sessions: Sessions): SeenResponse {
  const claim = compareClaims(again, known, sessions);
  const [kept, other] = claim < 0 ? [again, known] : [known, again];
  const { holders } = known;
  const response: ApiResponse = Object.assign(new ApiResponse(), kept.response);
  mergeUsage(response, other.response);
  // A fork's compaction is not its parent's.
  if (holders.length === 1) response.compactedAfter ||= other.response.compactedAfter;
  if ((other.response.tools?.length ?? 0) > (response.tools?.length ?? 0)) response.tools = other.response.tools;
  response.compaction ??= other.response.compaction;
  if (claim === 0 && detailCount(other.response) > detailCount(response)) response.detail = other.response.detail;
  return { response, owner: kept.owner, holders, previous: known.previous };
}

/** Negative if `first` has the better claim. A fork names no parent; the parent is the one that was closed first. */
function compareClaims(first: SeenResponse, second: SeenResponse, sessions: Sessions): number {
  const [a, b] = [first.response, second.response];
  const closedAt = ({ owner }: SeenResponse): number => sessions.get(owner)?.firstClosedAt ?? Number.MAX_SAFE_INTEGER;
  return (
    Number(b.inTranscript) - Number(a.inTranscript) ||
    Number(b.sentAt !== null) - Number(a.sentAt !== null) ||
    Number(a.sidechain) - Number(b.sidechain) ||
    Number(a.copied) - Number(b.copied) ||
    closedAt(first) - closedAt(second) ||
    compareText(first.owner, second.owner)
  );
}

/** A copy that was cut short shows less. */
function detailCount({ detail }: Readonly<ApiResponse>): number {
  return (detail?.incoming?.length ?? 0) + (detail?.reply.length ?? 0) + (detail?.leftOver.length ?? 0);
}
