/** A report as headings, text, tables and charts. Its strings are raw: each format makes them safe in its own way. */
import type { Chart } from "../analysis/cost/charts.js";
import { UNKNOWN } from "../report/format.js";
import type { PackedSamples } from "./html/packed-samples.js";

export type Tone = "plain" | "strong" | "dim" | "good" | "bad" | "warn";

export interface Column {
  title: string;
  /** Figures are set to the right. Text can be shortened to fit; a path loses its start. */
  holds: "figure" | "text" | "path";
  /** A narrow screen leaves out such columns, the highest number first. */
  spare?: number;
}

export interface Row {
  cells: string[];
  /** From 0 to 1. */
  bar?: number | null;
  tone?: Tone;
  /** On a page, where the row's first cell leads. */
  link?: string | undefined;
}

export interface Advice {
  /** Of a finding. */
  code?: string;
  message: string;
  /** Lines for `settings.json`. */
  settings?: string[];
  /** The cases behind it. */
  evidence: string[];
  advice: string;
  saving: string;
}

export type Block =
  | { kind: "heading"; text: string; detail?: string[] }
  | { kind: "text"; text: string; tone: Tone }
  | { kind: "notes"; lines: string[] }
  /** It is broken only where a shell can put it together again. */
  | { kind: "command"; label: string; command: string }
  | { kind: "figures"; figures: { label: string; value: string; note: string }[] }
  | { kind: "table"; columns: Column[]; rows: Row[] }
  | { kind: "advice"; title: string; items: Advice[] }
  /** Only a terminal shows these two. */
  | { kind: "list"; lines: string[] }
  /** Each line starts with `-`, `+` or a space. */
  | { kind: "diff"; file: string; lines: string[] }
  | { kind: "chart"; title: string; chart: Chart }
  /** Only a page shows these two. */
  | { kind: "columns"; columns: Block[][] }
  | { kind: "explorer"; data: ExplorerData };

/** What the page's script works on. */
export interface ExplorerData {
  samples: PackedSamples;
  /** What stands above the flame graph of a day or a session, by its frame's key. */
  details: [key: string, blocks: Block[]][];
}

export interface Document {
  title: string;
  blocks: Block[];
  /** The same with fewer rows, for when it does not fit a screen. */
  shorter?: (() => Document) | undefined;
  /** The lines that it may take, if more than one screen. */
  height?: number;
  /** The codes of the warnings that its own text gives. */
  statedWarnings?: string[];
}

export const text = (content: string, tone: Tone = "plain"): Block => ({ kind: "text", text: content, tone });

/** The first column holds text and the others figures, unless `holds` says otherwise. */
export function table(titles: string[], rows: Row[], holds: Column["holds"][] = ["text"]): Block {
  return { kind: "table", columns: titles.map((title, index) => ({ title, holds: holds[index] ?? "figure" })), rows };
}

export interface Field<Item> extends Partial<Column> {
  title: string;
  cell(item: Item): string;
}

/** A table without the columns that are unknown or empty in every row. A mark that every row has goes into the title. */
export function tableOf<Item>(
  items: readonly Item[],
  fields: Field<Item>[],
  styleOf: (item: Item) => Omit<Row, "cells"> = () => ({}),
): Block {
  const shown = fields.flatMap(({ cell, holds = "figure", ...column }) => {
    const cells = items.map(cell);
    if (cells.every((each) => each === "" || each === UNKNOWN)) return [];
    const areFloors = holds === "figure" && cells.length > 1 && cells.every((each) => each.startsWith("≥"));
    if (!areFloors) return { ...column, holds, cells };
    return { ...column, holds, title: `${column.title} ≥`, cells: cells.map((each) => each.slice(1)) };
  });
  return {
    kind: "table",
    columns: shown.map(({ cells: _, ...column }) => column),
    rows: items.map((item, index) => ({ ...styleOf(item), cells: shown.map(({ cells }) => cells[index] ?? "") })),
  };
}
