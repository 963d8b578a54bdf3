// The plain way to profiles: one ledger of all inputs, with no jobs, ties, packing or cache.
import { loadPrices } from "../../src/api/prices.js";
import { selectFrom } from "../../src/api/profiles.js";
import { buildProfiles } from "../../src/ledger/build.js";
import { byFileName } from "../../src/ledger/warnings.js";
import { joinLogParts } from "../../src/sources/debug-log/parts.js";
import { factsOf } from "../../src/sources/file-facts.js";
import { readInputs } from "../../src/sources/inputs.js";
import { fileChunks } from "../../src/sources/io/bytes.js";
import { inputOf, outlineOf } from "../../src/sources/source.js";
import { ALL_TIME, Calendar } from "../../src/util/calendar.js";
import { environment } from "./cli.js";

export async function inputsIn(paths, detail = false) {
  const [inputs, warnings] = [[], []];
  const read = async (sources) => {
    const outlines = [];
    for (const source of sources) {
      const facts = await factsOf(fileChunks(source.path), source.path, { detail, keepAttributes: [] });
      inputs.push(inputOf(source, facts) ?? []);
      outlines.push([source, outlineOf(facts)]);
    }
    return outlines;
  };
  const { files } = await readInputs(paths, ALL_TIME, { env: environment(), detail }, { read }, warnings);
  return { inputs: inputs.flat(), files, warnings };
}

/** What `readProfiles` must give. */
export async function oneLedger(paths, depth, options) {
  const detail = depth === "items" || options.by === "tool";
  const { inputs, files, warnings } = await inputsIn(paths, detail);
  const all = buildProfiles(joinLogParts(inputs), { prices: await loadPrices(options), detail });
  const profiles = { ...all, warnings: [...warnings.map(byFileName), ...all.warnings] };
  const calendar = new Calendar(options.timezone);
  return selectFrom({ profiles, files }, calendar, calendar.period(options.since, undefined, Date.now()), options);
}
