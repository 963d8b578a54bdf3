import { type Labels, labelsOf } from "../claude/dimensions.js";
import { withoutAccountId } from "../claude/model-id.js";
import { agentTypeOf, nameInAgentId } from "../claude/query-source.js";
import { isShell } from "../claude/tool-names.js";
import type { Addition, StepDetail } from "../facts/detail.js";
import type { Attributes } from "../facts/events.js";
import { getOrAdd } from "../util/collections.js";
import type { Entry, Ledger } from "./ledger.js";

/**
 * Replaces paths, titles, the names of projects, branches, skills and teammates, commands and kept attributes with numbered
 * stand-ins, and removes prompts' words. Equal names get equal stand-ins, so grouping and findings work as before, and no
 * format has anything to leak.
 */
export function redact(ledger: Ledger): Ledger {
  const tables = new Map<string, Map<string, string>>();
  const hide = <T extends string | null>(kind: string, name: T): T => {
    const table = getOrAdd(tables, kind, () => new Map<string, string>());
    return name === null ? name : (getOrAdd(table, name, () => `${kind}-${table.size + 1}`) as T);
  };
  const hideValues = (attributes: Attributes | null): Attributes | null =>
    attributes?.map(([key, value]) => [key, hide(key, value)]) ?? null;
  const hideLabels = (labels: Labels): Labels =>
    labelsOf(({ isUsersText }, name) => (isUsersText ? hide(name, labels[name] ?? null) : labels[name]));
  const hideAgentId = <T extends string | null>(id: T): T => (nameInAgentId(id) === null ? id : hide("agent", id));
  // A teammate's name is also its type.
  const names = new Set(ledger.sessions.flatMap(({ agents }) => agents.flatMap(({ id }) => nameInAgentId(id) ?? [])));
  const hideType = <T extends string | null>(type: T): T => (names.has(type ?? "") ? hide("teammate", type) : type);
  const hideSource = (source: string): string => {
    const type = agentTypeOf(source);
    return type === null ? source : source.slice(0, -type.length) + hideType(type);
  };
  const hideTarget = ({ kind, type, target, file }: Addition): string | null => {
    if (kind === "prompt") return null;
    if (isShell(type)) return hide("command", target);
    if (kind === "skill" || type === "Skill") return hide("skill", target);
    return file || kind === "attachment" ? hide("file", file?.path ?? target) : hide("target", target);
  };
  const hideAddition = (addition: Addition): Addition => ({
    ...addition,
    target: hideTarget(addition),
    agentId: hideAgentId(addition.agentId),
    file: addition.file && { ...addition.file, path: hide("file", addition.file.path) },
  });
  const hideDetail = ({ incoming, reply, leftOver, thinkingTokens }: StepDetail): StepDetail => ({
    incoming: incoming?.map(hideAddition) ?? null,
    reply: reply.map(hideAddition),
    leftOver: leftOver.map(hideAddition),
    thinkingTokens,
  });
  const copies = new Map<Entry, Entry>();
  const hideEntry = (entry: Entry): Entry =>
    getOrAdd(copies, entry, () => ({
      ...entry,
      source: hideSource(entry.source),
      agentId: hideAgentId(entry.agentId),
      model: entry.model && withoutAccountId(entry.model),
      labels: hideLabels(entry.labels),
      attributes: hideValues(entry.attributes),
      detail: entry.detail && hideDetail(entry.detail),
      among: entry.among?.map(hideEntry) ?? null,
    }));
  const sessions = ledger.sessions.map((session) => ({
    ...session,
    project: hide("project", session.project),
    title: hide("title", session.title),
    labels: hideLabels(session.labels),
    attributes: hideValues(session.attributes),
    entries: session.entries.map(hideEntry),
    agents: session.agents.map((agent) => ({ ...agent, id: hideAgentId(agent.id), type: hideType(agent.type) })),
    ticks: session.ticks?.map((tick) => ({ ...tick, agentId: hideAgentId(tick.agentId) })) ?? null,
  }));
  const warnings = ledger.warnings.map((each) =>
    "warning" in each && each.warning.file
      ? { ...each, warning: { ...each.warning, file: hide("input", each.warning.file) } }
      : each,
  );
  return { ...ledger, sessions, warnings };
}

/** For reports that others read. */
export function withoutTitles(ledger: Ledger): Ledger {
  return { ...ledger, sessions: ledger.sessions.map((session) => ({ ...session, title: null })) };
}
