/** `apply --rules`: from one project's findings to the block in its CLAUDE.md. */

import { existsSync, realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { contextReportOf, KEEP_NOTHING } from "../analysis/context/report.js";
import { RULES_HEADING, rulesText, tokensOfText } from "../analysis/findings/context/instructions.js";
import { countRules } from "../analysis/savings/rules.js";
import { tidy } from "../analysis/sums/spend.js";
import { isSameProject } from "../profile/projects.js";
import type { Edit, RulesReport } from "../report/change.js";
import type { Instruction } from "../report/context-report.js";
import { locationsFor } from "../sources/locations.js";
import { agentsFileOf, RULES, RulesFile, rulesPathIn } from "../sources/rules-file.js";
import { sum, sumIfKnown } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { type Prepared, prepareChange } from "./change.js";
import { openJournal } from "./journal.js";
import type { ApplyOptions } from "./options.js";
import { readProfiles } from "./profiles.js";

export async function prepareRules(paths: string[], options: ApplyOptions): Promise<Prepared> {
  const { env = process.env } = options;
  if (options.try?.length || options.assume?.length)
    throw new UserError("--rules changes CLAUDE.md, and --try and --assume are for settings. Run apply once for each.");
  const folder = realpathSync(options.cwd ?? process.cwd());
  const claudeFolders = locationsFor(env).claudeFolders.map((each) => resolve(folder, each));
  const file = new RulesFile(rulesPathIn(folder, claudeFolders));
  const isNew = !existsSync(file.path);
  const agents = isNew && agentsFileOf(folder);
  if (agents)
    throw new UserError(
      `a new CLAUDE.md would stop Claude Code from reading ${agents}, so none was made. To keep both, create CLAUDE.md with the line @${relative(folder, agents).replaceAll(sep, "/")} and run this again.`,
    );

  const read = await readProfiles(paths, "items", { ...options, project: options.project ?? "." });
  const { profiles } = read;
  const { instructions, sessions, warnings } = contextReportOf(profiles, { ...read, isOverview: true }, KEEP_NOTHING);
  const project = profiles.sessions[0]?.session.project ?? null;
  if (project !== null && !isSameProject(project, folder) && /^\.?$/.test(options.project ?? ""))
    throw new UserError(`this folder lies inside the project ${project}. Run apply --rules there.`);
  if (sessions.length === 0)
    throw new UserError("rules are made from transcripts, and these inputs have none of this project.");
  const [before, after] = [file.valueAt(RULES), rulesText(instructions)];
  const edits: Edit[] =
    after === "" || before === after ? [] : [...(isNew ? [{ key: [], after: {} }] : []), { key: RULES, before, after }];
  const written = openJournal(locationsFor(env).journalFile).changes.flatMap((each) =>
    each.edits.map((edit) => edit.after),
  );
  const notes = [
    before !== undefined &&
      edits.length > 0 &&
      !written.includes(before) &&
      "The block has been edited, or was made elsewhere. Move any line that you want to keep out of it first.",
    !isSameProject(project, folder) && project !== null && `These rules are from the sessions of ${project}.`,
    file.hasLine(RULES_HEADING) &&
      `The file also has a section "${RULES_HEADING}" outside the block. Remove that, or Claude gets both.`,
  ].filter((note) => note !== false);
  const { rules: lines } = countRules(
    profiles,
    instructions.map(({ code, reasons }) => ({ code, names: reasons.map(({ name }) => name) })),
  );
  const predicted = { costUsd: null, saving: null, share: null };
  return prepareChange(
    { file: file.path, levers: [], edits, predicted, rules: { project, lines } },
    { notes, rules: rulesReportOf(instructions, sessions.length), warnings },
    env,
  );
}

function rulesReportOf(instructions: Instruction[], sessions: number): RulesReport {
  const tokens = tokensOfText(rulesText(instructions));
  const linesUsd = sumIfKnown(instructions, ({ costUsd }) => costUsd);
  const savingUsd = sumIfKnown(
    instructions.flatMap(({ reasons }) => reasons),
    (reason) => reason.savingUsd,
  );
  return {
    ...{ sessions, instructions, tokens },
    costUsd: linesUsd && tidy((linesUsd * tokens) / sum(instructions, ({ text }) => tokensOfText(text))),
    savingUsd: savingUsd && tidy(savingUsd),
  };
}
