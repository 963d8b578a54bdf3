import type { Input } from "../../facts/input.js";
import { type Warning, warning } from "../../facts/warnings.js";
import { HistoryFile } from "../../store/history-file.js";
import { factsIn } from "./records.js";

export interface WholeHistory {
  inputs: Input[];
  warnings: Warning[];
}

/** A history as an input: all its records, of whichever Claude folder. */
export function readHistory(path: string): Promise<WholeHistory> {
  return new HistoryFile(path).read((records) => {
    const [inputs, warnings]: [Input[], Warning[]] = [[], []];
    for (const folder of records.folders())
      for (const record of folder.records) {
        const [name, kept] = [`${folder.path}/${record.file}`, factsIn(records, record)];
        if (kept)
          inputs.push({ name, facts: kept.facts, warnings: kept.warnings, discovered: false, fromHistory: true });
        else warnings.push(warning("history-unread:record", { file: name }));
      }
    return { inputs, warnings };
  });
}
