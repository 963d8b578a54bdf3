import { groupBy } from "../util/collections.js";
import { heldBy, LAYERS, type Layers, layersOf } from "./layers.js";
import { CARRIED, type Profile, type Request } from "./profile.js";
import { treeOf } from "./tree.js";

const isCount = (value: number): boolean => Number.isInteger(value) && value >= 0;

/** With `CCUNSEEN_CHECK=1`, which the tests set, every profile is checked as it is made or changed. */
export function checked(profile: Profile): Profile {
  if (process.env.CCUNSEEN_CHECK) checkProfile(profile);
  return profile;
}

/** Throws if the profile breaks a promise that reports rely on. */
export function checkProfile(profile: Profile): void {
  const [fault] = [...faultsOfRequests(profile.requests), ...faultsOfItems(profile)];
  if (fault) throw new Error(`The profile of ${profile.session.key} is not valid: ${fault}.`);
}

function* faultsOfRequests(requests: readonly Request[]): Generator<string> {
  for (const [index, { costUsd, basis, parts, promptTokens, previous, among }] of requests.entries()) {
    const name = `request ${index}`;
    if (costUsd !== null && !(Number.isFinite(costUsd) && basis !== null))
      yield `${name} has dollars that are no number, or have no basis`;
    if (among?.some((other) => other === index || !requests[other])) yield `${name} lies among no other request`;
    if (parts && !CARRIED.every((cause) => isCount(parts[cause]))) yield `a part of ${name} is no count`;
    if (parts && parts.startup + parts.replies + parts.incoming !== promptTokens)
      yield `the parts of ${name} do not add up to its prompt`;
    const before = previous === null ? null : requests[previous]?.parts;
    if (previous !== null && !(before && CARRIED.every((cause) => before[cause] === parts?.before?.[cause])))
      yield `${name} does not go on from the parts of its predecessor`;
  }
  if (treeOf(requests).length < requests.filter(({ parts }) => parts).length) yield "its predecessors form a loop";
}

/** Each token of a cause is either in a new item or in one that the request before held. */
function* faultsOfItems({ requests, items }: Profile): Generator<string> {
  if (!items) return;
  for (const [index, { request, tokens, replyTokens }] of items.entries()) {
    if (!requests[request] || (tokens > 0 && !requests[request].parts)) yield `no request holds item ${index}`;
    if (!isCount(tokens) || !isCount(replyTokens) || replyTokens > tokens) yield `item ${index} has no possible size`;
  }
  const byRequest = groupBy(items, ({ request }) => request);
  const held: Layers[] = [];
  for (const { request, index, previous } of treeOf(requests)) {
    const before = previous ? (held[previous.place] as Layers) : layersOf(request.parts.before);
    const { all, old } = heldBy(request.parts, byRequest.get(index) ?? [], before);
    held.push(all);
    if (LAYERS.some((layer) => old[layer] < 0 || old[layer] > before[layer]))
      yield `the items of request ${index} do not add up to its causes`;
  }
}
