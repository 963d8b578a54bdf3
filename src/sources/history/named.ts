import type { Input } from "../../facts/input.js";
import { type Warning, warning } from "../../facts/warnings.js";
import { HistoryFile, type HistoryRecord } from "../../store/history.js";
import { factsIn, nameOf } from "./records.js";

/** A history as an input: all its records, of whichever Claude folder. */
export function readHistory(path: string): Promise<{ records: HistoryRecord[]; inputs: Input[]; warnings: Warning[] }> {
  return new HistoryFile(path).read((records) => {
    const [inputs, warnings]: [Input[], Warning[]] = [[], []];
    const all = records.list();
    for (const record of all) {
      const [name, kept] = [nameOf(record), factsIn(records, record)];
      if (kept) inputs.push({ name, facts: kept.facts, warnings: kept.warnings, discovered: false, fromHistory: true });
      else warnings.push(warning("history-unread:record", { file: name }));
    }
    return { records: all, inputs, warnings };
  });
}
