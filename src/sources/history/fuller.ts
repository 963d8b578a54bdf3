/** Whether one version of a file holds all that another does. Only then may it take the other's place. */

import type { RecordSource } from "../../store/history.js";
import { sum } from "../../util/collections.js";
import { linesOf } from "../debug-log/kept-lines.js";
import type { KeptFacts } from "./records.js";

export interface FileVersion {
  source: RecordSource;
  kept: KeptFacts;
}

export function holdsAllOf(one: FileVersion, other: FileVersion): boolean {
  const [own, others] = [one.source, other.source];
  if (own.reader < others.reader || own.size < others.size) return false;
  // A newer reader can find less in the same lines, and be right.
  const isNewer = own.reader > others.reader;
  if (isNewer && own.stamp === others.stamp) return true;
  if (damageOf(one) > damageOf(other)) return false;
  if (isNewer && startOf(one) <= startOf(other)) return true;
  const held = contentsOf(one.kept);
  return [...contentsOf(other.kept)].every(([key, amount]) => (held.get(key) ?? -1) >= amount);
}

function damageOf({ kept }: FileVersion): number {
  return sum(kept.warnings, ({ code, count }) => (code === "cut-last-line" ? 0 : (count ?? 1)));
}

function startOf({ kept: { facts } }: FileVersion): number {
  return ("parts" in facts ? facts.parts[0]?.start : "text" in facts ? facts.text?.firstAt : 0) ?? 0;
}

/** Each thing that the facts hold, with an amount that can only grow while the client appends to the file. */
function contentsOf({ facts }: KeptFacts): Map<string, number> {
  const contents = new Map<string, number>();
  const add = (key: string, amount: number | boolean = 1): void => {
    if (amount) contents.set(key, Math.max(Number(amount), contents.get(key) ?? 0));
  };
  if (facts.kind === "agent-meta") add(JSON.stringify(facts.meta), facts.meta !== null);
  for (const { time, message } of "text" in facts && facts.text ? linesOf(facts.text) : []) add(`${time} ${message}`);
  for (const part of "parts" in facts ? facts.parts : []) {
    const { sessionId: id } = part;
    add(`${id} given title`, part.givenTitle !== null);
    add(`${id} made title`, part.madeTitle !== null);
    for (const { lineage, costUsd } of part.costStates) add(`${id} total ${lineage} ${costUsd}`);
    for (const { time, agentId } of part.limitNotices) add(`${id} limit ${time} ${agentId}`);
    for (const other of [...part.snapshotIds, ...part.workflowAgents]) add(`${id} ${other}`);
    for (const response of part.responses) {
      // A sum, since behind a relay all responses can have one id.
      const key = `${id} ${response.messageId}`;
      contents.set(key, (contents.get(key) ?? 0) + 1 + (response.usage?.output ?? 0));
    }
  }
  return contents;
}
