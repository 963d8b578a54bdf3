/** What a request is labelled with only so that `--by` can group on it. A new row is all that a new one needs. */

export interface Dimension {
  /** The key of a transcript's assistant entry. */
  transcriptKey: string;
  /** The attribute of an `api_request` event, which the store then keeps too. */
  eventAttribute: string | null;
  /** It describes the session, so a request without a value has the session's. Otherwise it is of one request alone. */
  ofSession: boolean;
  /** `--redact` replaces its values. */
  isUsersText: boolean;
  /** Most requests have no value, so the lack of one does not mean that it is unknown. */
  isOptional?: boolean;
}

export const DIMENSIONS: ReadonlyMap<string, Dimension> = new Map<string, Dimension>([
  ["branch", { transcriptKey: "gitBranch", eventAttribute: null, ofSession: true, isUsersText: true }],
  ["effort", { transcriptKey: "effort", eventAttribute: "effort", ofSession: false, isUsersText: false }],
  [
    "skill",
    {
      transcriptKey: "attributionSkill",
      eventAttribute: "skill.name",
      ofSession: false,
      isUsersText: true,
      isOptional: true,
    },
  ],
  // A request counts for the server whose result it is the first to read. Before 2.1.222, events name the server on
  // later requests too.
  [
    "mcp",
    {
      transcriptKey: "attributionMcpServer",
      eventAttribute: "mcp_server.name",
      ofSession: false,
      isUsersText: false,
      isOptional: true,
    },
  ],
]);
export const DIMENSION_ATTRIBUTES = [...DIMENSIONS.values()].flatMap(({ eventAttribute }) => eventAttribute ?? []);

/** Whether an event's attribute tells of its own request, so that no other request can be given its value. */
export function isOfOneRequest(attribute: string): boolean {
  return /^(?:agent|skill|plugin|marketplace|mcp_server|mcp_tool|workflow|prompt|event|cache|request|client_request)[._]/.test(
    attribute,
  );
}

/** The dimension that a key of `--by` stands for: its name, or that of its event attribute. */
export function dimensionOf(by: string): (Dimension & { name: string }) | null {
  const found = [...DIMENSIONS].find(([name, { eventAttribute }]) => by === name || by === eventAttribute);
  return found ? { ...found[1], name: found[0] } : null;
}

/** A request's or a session's known values, by the dimension's name. */
export type Labels = Readonly<Record<string, string>>;
export const NO_LABELS: Labels = {};

const LISTED = [...DIMENSIONS].map(([name, dimension]) => ({ name, dimension, last: "" }));
let lastLabels = NO_LABELS;

/** Neighbouring requests mostly have the same labels, and then share one object. */
export function labelsOf(read: (dimension: Dimension, name: string) => string | null | undefined): Labels {
  let isSame = true;
  for (let place = 0; place < LISTED.length; place++) {
    const listed = LISTED[place] as (typeof LISTED)[number];
    const value = read(listed.dimension, listed.name) || "";
    isSame &&= value === listed.last;
    listed.last = value;
  }
  if (isSame) return lastLabels;
  const named = LISTED.filter(({ last }) => last);
  lastLabels = named.length > 0 ? Object.fromEntries(named.map(({ name, last }) => [name, last])) : NO_LABELS;
  return lastLabels;
}

/** The labels that events have, as those name them. */
export function labelsAsAttributes(labels: Labels): [string, string][] {
  return Object.entries(labels).flatMap(([name, value]) => {
    const attribute = DIMENSIONS.get(name)?.eventAttribute;
    return attribute ? [[attribute, value]] : [];
  });
}
