import { type Labels, labelsOf } from "../claude/dimensions.js";
import { withoutAccountId } from "../claude/model-id.js";
import type { Addition, StepDetail } from "../facts/detail.js";
import type { Attributes } from "../facts/events.js";
import { getOrAdd } from "../util/collections.js";
import type { Entry, Ledger } from "./ledger.js";

/**
 * Replaces paths, titles, the names of projects, branches and skills, commands and kept attributes with numbered stand-ins. Equal names
 * get equal stand-ins, so grouping and findings work as before, and no format has anything to leak.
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
  const hideAddition = (addition: Addition): Addition => ({
    ...addition,
    target:
      addition.tool === "Bash"
        ? hide("command", addition.target)
        : addition.file
          ? hide("file", addition.file.path)
          : hide("target", addition.target),
    file: addition.file && { ...addition.file, path: hide("file", addition.file.path) },
  });
  const hideDetail = (detail: StepDetail): StepDetail => ({
    ...detail,
    additions: detail.additions.map(hideAddition),
    startup: detail.startup?.map((part) => ({ ...part, target: hide("file", part.target) })) ?? null,
  });
  const copies = new Map<Entry, Entry>();
  const hideEntry = (entry: Entry): Entry =>
    getOrAdd(copies, entry, () => ({
      ...entry,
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
