/** Gives each thing that entered a context its size, from what the billed prompts grew by. docs/methods.md has the method. */

import { CHANGED_SYSTEM_PROMPT } from "../../claude/attachments.js";
import { isConversation } from "../../claude/query-source.js";
import { type RequestDetail, type SeenItem, unsizedItem } from "../../facts/detail.js";
import {
  heldBy,
  INCOMING,
  LASTING_INCOMING,
  LASTING_STARTUP,
  type Layers,
  layersOf,
  REPLIES,
} from "../../profile/layers.js";
import type { Item, PromptSizes, Request } from "../../profile/profile.js";
import { treeOf } from "../../profile/tree.js";
import { concat, sum } from "../../util/collections.js";
import {
  type Density,
  densitiesOf,
  isUnsized,
  type SeenNode,
  type Share,
  shareOut,
  shareOutReply,
  uncountedReply,
  usualTokensOf,
} from "./sizes.js";
import { refillStartup, startupParts } from "./startup.js";

/** A request's new tokens: the previous reply, and what came in after it. */
interface Growth {
  reply: Share[];
  incoming: Share[];
}

/** Where so many requests lack their size, the growth is left unexplained. */
const MOST_SKIPPED = 20;

/** `details` has one for each request. */
export function itemsOf(requests: readonly Request[], details: readonly (RequestDetail | null)[]): Item[] {
  const nodes = seenNodesOf(requests, details);
  const densityOf = densitiesOf(nodes);
  const held: Layers[] = [];
  const items = nodes.map((each) => {
    const { request, previous, isCompacted } = each.node;
    const before = previous ? (held[previous.place] as Layers) : layersOf(request.parts.before);
    const measure = !request.parts.before ? started : isCompacted ? compacted : grown;
    const own = itemsOfGrowth(each, measure(each, densityOf(request), before), before);
    held.push(heldBy(request.parts, own, before).all);
    return own;
  });
  // Without a size, a prompt still tells what the request was for.
  for (const [index, { parts }] of requests.entries())
    if (!parts) items.push(unmeasured(details[index]?.incoming?.filter(({ kind }) => kind === "prompt") ?? [], index));
  return concat(items);
}

function seenNodesOf(requests: readonly Request[], details: readonly (RequestDetail | null)[]): SeenNode[] {
  /** By agent: the requests of unknown size, whose lines the next known size includes. */
  const unsized = new Map<string | null, RequestDetail[]>();
  const skippedBefore = requests.map(({ parts, agentId, source }, index) => {
    const [waiting = [], detail] = [unsized.get(agentId), details[index]];
    if (parts) unsized.delete(agentId);
    else if (detail?.incoming && isConversation(source))
      unsized.set(agentId, [...waiting, detail].slice(-MOST_SKIPPED));
    return waiting;
  });
  return treeOf(requests).map((node) => {
    const { index, previous, isCompacted } = node;
    const [detail = null, previousDetail] = [details[index], previous && details[previous.index]];
    const own = detail?.incoming ?? (isCompacted ? [] : (previousDetail?.leftOver ?? []));
    const skipped = isCompacted ? [] : (skippedBefore[index] ?? []);
    const seen = concat([...skipped.flatMap(({ incoming, reply }) => [incoming ?? [], reply]), own]);
    return { node, detail, previous: previous && { request: previous.request, detail: previousDetail ?? null }, seen };
  });
}

function started({ node: { request }, seen }: SeenNode, density: Density): Growth {
  return {
    reply: [],
    incoming: shareOut(request.promptTokens, startupParts(seen, request.inTranscript), density.incoming),
  };
}

function compacted({ node: { request }, seen }: SeenNode, density: Density, before: Layers): Growth {
  const { startup, replies, incoming } = request.parts;
  const shown = [...seen];
  if (!shown.some(({ kind }) => kind === "compaction-summary")) shown.push(unsizedItem("compaction-summary", null));
  const usual = Math.round(sum(shown, (item) => usualTokensOf(item, density.incoming)));
  const startupRoom = Math.max(0, startup - before[LASTING_STARTUP]);
  const room = startupRoom + replies + Math.max(0, incoming - before[LASTING_INCOMING]);
  // Too little room means that the system prompt or the tools have shrunk too.
  const tokens = room >= usual / 2 ? room : Math.max(room, Math.min(request.promptTokens, usual));
  const shares = shareOut(tokens, shown, density.incoming, "after a compaction");
  return { reply: [], incoming: refillStartup(shares, Math.max(startupRoom, tokens - replies - incoming)) };
}

function grown(each: SeenNode, density: Density, before: Layers): Growth {
  const { node, previous, seen } = each;
  const { parts, promptTokens } = node.request;
  const growth = promptTokens - sum(before, Number);
  const counted = Math.max(0, parts.replies - before[REPLIES]);
  const typed = typedTokens(seen, density);
  const room = parts.replies + parts.incoming - before[LASTING_INCOMING] - typed;
  // At a new turn, older models drop the thinking before it, so the growth hides what came in.
  if (typed > 0 && growth - counted < typed / 2 && room >= 0) {
    const incoming = shareOut(typed, seen.filter(isTyped), density.incoming);
    const reply = shareOutReply(Math.max(0, growth - typed), previous, density.replies);
    for (const share of [...incoming, ...reply]) share.isEstimate = true;
    return { reply, incoming };
  }
  if (growth < 0) return { reply: [], incoming: [] };
  const rest = previous && uncountedReply(previous, density);
  const hint = parts.missReason === "model-changed" ? "after a switch of model" : null;
  const shares = shareOut(
    growth - counted,
    [...seen, ...unshown(each), ...(rest ? [rest] : [])],
    density.incoming,
    hint,
  );
  const uncounted = shares.find(({ item }) => item === rest);
  const reply = shareOutReply(counted + (uncounted?.tokens ?? 0), previous, density.replies);
  if (uncounted) for (const share of reply) share.isEstimate = true;
  return { reply, incoming: shares.filter((share) => share !== uncounted) };
}

const isTyped = ({ kind }: SeenItem): boolean => kind === "prompt" || kind === "skill";

/** The usual size of a new turn's prompt and command. */
function typedTokens(seen: SeenItem[], density: Density): number {
  if (seen.some(({ kind }) => kind === "result")) return 0;
  return Math.floor(sum(seen.filter(isTyped), (item) => usualTokensOf(item, density.incoming)));
}

/** What is known to have come in, though no line holds it. */
function unshown({ node: { request }, detail, previous, seen }: SeenNode): SeenItem[] {
  if (request.parts.missReason === "tools-changed") return [unsizedItem("tool-definitions", null)];
  if (request.parts.missReason === "system-changed") return [unsizedItem("attachment", CHANGED_SYSTEM_PROMPT)];
  if (detail?.incoming || seen.length > 0) return [];
  // Events show each tool result, so growth without one follows a prompt.
  return previous?.request.complete && request.agentId === null ? [unsizedItem("prompt", null)] : [];
}

function itemsOfGrowth({ node, seen, detail }: SeenNode, { reply, incoming }: Growth, before: Layers): Item[] {
  const { index, previous, request } = node;
  const items: Item[] = [];
  let repliesLeft = newReplyTokens(request.parts, [...reply, ...incoming], before);
  const add = (share: Share, role: Item["role"], sharedId: string | null): void => {
    const replyTokens = share.item.kind === "startup" ? 0 : Math.min(repliesLeft, share.tokens);
    repliesLeft -= replyTokens;
    if (share.tokens > 0 || isAlwaysListed(share.item)) items.push(itemOf(share, index, role, replyTokens, sharedId));
  };
  const isOnBranches = previous !== null && previous.next.length > 1;
  for (const [place, share] of reply.entries())
    add(share, "reply", isOnBranches ? `reply ${previous.index} ${place}` : null);
  for (const share of incoming) add(share, "incoming", share.item.sharedId);
  const measured = new Set(incoming.map(({ item }) => item));
  const lacking = seen.filter((item) => isAlwaysListed(item) && !measured.has(item));
  const accesses = detail?.leftOver.filter(({ file }) => file) ?? [];
  return concat([items, unmeasured(lacking, index), unmeasured(accesses, index, "left-over")]);
}

/** Prompts divide a session's cost, and results show which files were read and changed. */
const isAlwaysListed = ({ kind }: SeenItem): boolean => kind === "prompt" || kind === "result";

/** How many of the new tokens belong to the cause `replies`. Mostly that is the previous reply's output count. */
function newReplyTokens({ replies, incoming }: PromptSizes, shares: Share[], before: Layers): number {
  const added = sum(shares, ({ item, tokens }) => (item.kind === "startup" ? 0 : tokens));
  const old = Math.max(0, replies + incoming - added - before[LASTING_INCOMING]);
  const oldReplies = Math.round((old * before[REPLIES]) / (before[REPLIES] + before[INCOMING] || 1));
  return Math.min(added, replies, Math.max(0, added - incoming, replies - oldReplies));
}

function unmeasured(seen: SeenItem[], request: number, role: Item["role"] = "incoming"): Item[] {
  return seen.map((item) => itemOf({ item, tokens: 0, isEstimate: true }, request, role, 0, item.sharedId));
}

function itemOf(
  { item, tokens, isEstimate }: Share,
  request: number,
  role: Item["role"],
  replyTokens: number,
  sharedId: string | null,
): Item {
  const { kind, type, target, bytes, line, agentId, asked, spilledChars, onlyRead, isLimited, isCompound, file } = item;
  return {
    kind,
    type,
    target,
    request,
    role,
    tokens,
    replyTokens,
    isEstimate,
    isUnsized: isUnsized(item),
    sharedId,
    bytes,
    line,
    agentId,
    asked,
    spilledChars,
    onlyRead,
    isLimited,
    isCompound,
    file,
  };
}
