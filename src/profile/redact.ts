/**
 * All that `--redact` does. Every report is worked out from what has passed through here, so no format has anything to
 * leak. Equal names get equal stand-ins, so grouping, findings and comparisons work as before.
 */

import { IMAGE, PDF, STARTUP_PARTS } from "../claude/attachments.js";
import { dimensionOf, type Labels, labelsOf } from "../claude/dimensions.js";
import { agentTypeOf, nameInAgentId } from "../claude/query-source.js";
import { isFileTool, isShell } from "../claude/tool-names.js";
import type { Attributes } from "../facts/events.js";
import { GROUP_KEYS, isPlaceholderKey } from "../report/group-keys.js";
import type { Account, Report } from "../report/report.js";
import { getOrAdd } from "../util/collections.js";
import { isMadeUpAgentId, namesAmong } from "./agent-names.js";
import type { Agent, Item, Profile, Request, Session } from "./profile.js";
import { changed, type Profiles } from "./profiles.js";

/** Session ids that the client or we made up. Any other can hold a name. */
const MADE_UP_ID = /^(?:[0-9a-f-]+|unnamed-(?:\d+\+*\d*|events))$/;

export class Redactor {
  private readonly tables = new Map<string, Map<string, string>>();
  /** A teammate's name is also its type. */
  private readonly teammates = new Set<string>();

  profiles(profiles: Profiles, by = "source"): Profiles {
    const { summed } = profiles;
    for (const { session } of profiles.sessions) this.learnTeammates(session.agents);
    const warnings = profiles.warnings.map((each) =>
      "warning" in each && each.warning.file
        ? { ...each, warning: { ...each.warning, file: this.hide("input", each.warning.file) } }
        : each,
    );
    const sessions = profiles.sessions.map((each) =>
      changed(each, this.session(each.session), (profile) => this.profile(profile)),
    );
    return {
      ...profiles,
      sessions,
      limitHits: profiles.limitHits.map((hit) => ({ ...hit, sessionId: this.id("session", hit.sessionId) })),
      warnings,
      summed: summed && {
        ...summed,
        all: { ...summed.all, requests: this.requests(summed.all.requests) },
        groups: summed.groups.map(([key, requests]) => [this.groupKey(by, key), this.requests(requests)]),
      },
    };
  }

  /** Groups that were saved with stand-ins are dropped, since no name can be matched with those. */
  savedReport({ by, groups, ...report }: Report): Report {
    for (const { agents } of report.sessions) this.learnTeammates(agents);
    const isMatchable = by !== undefined && !groups?.some(({ key }) => this.isStandIn(by, key));
    return {
      ...report,
      totals: this.account(report.totals),
      sessions: report.sessions.map((each) => ({ ...this.account(each), id: this.id("session", each.id), agents: [] })),
      by,
      groups: isMatchable
        ? groups?.map((each) => ({ ...this.account(each), key: this.groupKey(by, each.key) }))
        : undefined,
    };
  }

  private hide<T extends string | null>(kind: string, name: T): T {
    const table = getOrAdd(this.tables, kind, () => new Map<string, string>());
    return name === null ? name : (getOrAdd(table, name, () => `${kind}-${table.size + 1}`) as T);
  }

  private isStandIn(by: string, key: string): boolean {
    return [dimensionOf(by)?.name ?? by, "teammate"].includes(/^(.+)-\d+$/.exec(key)?.[1] ?? "");
  }

  private id<T extends string | null>(kind: "agent" | "session", id: T): T {
    return id === null || (kind === "session" ? MADE_UP_ID.test(id) : isMadeUpAgentId(id)) ? id : this.hide(kind, id);
  }

  private learnTeammates(agents: readonly Pick<Agent, "id" | "type">[]): void {
    for (const name of namesAmong(agents)) this.teammates.add(name);
  }

  private agentType<T extends string | null>(type: T): T {
    return this.teammates.has(type ?? "") ? this.hide("teammate", type) : type;
  }

  private source(source: string): string {
    const type = agentTypeOf(source);
    return type === null ? source : source.slice(0, -type.length) + this.agentType(type);
  }

  private groupKey(by: string, key: string): string {
    const dimension = dimensionOf(by);
    if (isPlaceholderKey(key)) return key;
    if (dimension) return dimension.isUsersText ? this.hide(dimension.name, key) : key;
    if (by === "source") return this.source(key);
    if (by === "session") return this.id(by, key);
    // An agent of unknown type goes by its id.
    if (by === "agent")
      return nameInAgentId(key) !== null || key.includes("@") ? this.id(by, key) : this.agentType(key);
    return by === "project" || !GROUP_KEYS.includes(by) ? this.hide(by, key) : key;
  }

  private account<A extends Account>(account: A): A {
    return { ...account, bySource: account.bySource.map((row) => ({ ...row, source: this.source(row.source) })) };
  }

  private profile({ session, requests, ticks, items }: Profile): Profile {
    return {
      session: this.session(session),
      requests: this.requests(requests),
      ticks: ticks?.map((tick) => ({ ...tick, agentId: this.id("agent", tick.agentId) })) ?? null,
      items: items?.map((item) => this.item(item)) ?? null,
    };
  }

  private session(session: Session): Session {
    return {
      ...session,
      id: this.id("session", session.id),
      key: this.id("session", session.key),
      project: this.hide("project", session.project),
      title: this.hide("title", session.title),
      labels: this.labels(session.labels),
      attributes: this.attributes(session.attributes),
      agents: session.agents.map((each) => ({
        ...each,
        id: this.id("agent", each.id),
        type: this.agentType(each.type),
      })),
    };
  }

  private requests(requests: readonly Request[]): Request[] {
    return requests.map((request) => ({
      ...request,
      source: this.source(request.source),
      agentId: this.id("agent", request.agentId),
      labels: this.labels(request.labels),
      attributes: this.attributes(request.attributes),
    }));
  }

  private labels(labels: Labels): Labels {
    return labelsOf((_, name) => labels[name] && this.groupKey(name, labels[name]));
  }

  private attributes(attributes: Attributes | null): Attributes | null {
    return attributes?.map(([key, value]) => [key, this.hide(key, value)]) ?? null;
  }

  private item(item: Item): Item {
    return {
      ...item,
      target: this.target(item),
      // With it, a report could look up the prompt's words.
      line: null,
      agentId: this.id("agent", item.agentId),
      file: item.file && { ...item.file, path: this.hide("file", item.file.path) },
    };
  }

  private target({ kind, type, target, file }: Item): string | null {
    if (kind === "prompt") return null;
    if (isShell(type)) return this.hide("command", target);
    if (kind === "skill" || type === "Skill" || type === STARTUP_PARTS.skill) return this.hide("skill", target);
    // These are the client's words, or ours.
    if (kind === "startup" && (type === STARTUP_PARTS.hook || target === `(${IMAGE})` || target === `(${PDF})`))
      return target;
    const isFile = isFileTool(type) || kind === "attachment" || kind === "startup";
    return isFile
      ? this.hide("file", file?.path ?? target?.replaceAll("\\", "/") ?? null)
      : this.hide("target", target);
  }
}
