/** What helps a user to the right command: examples under `--help`, and a suggestion for a mistyped name. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { distance } from "fastest-levenshtein";
import { maxBy } from "../util/collections.js";
import { UserError } from "../util/errors.js";

/** By the command's name: the arguments after it, and what they do. */
export const EXAMPLES: Record<string, [string, string][]> = {
  ccunseen: [
    ["", "where the money went, from ~/.claude"],
    ["plan", "what to change, and what it would save"],
    ["why yesterday", "or a session, a tool, a file, a skill"],
    ["--by window", "five-hour windows, and the limits hit"],
    ["claude-debug.log", "one session, with its progress summaries"],
    ["context", "what filled the latest session's context"],
    ["run -- claude", "work as usual, get exact figures at exit"],
    ["ci --help", "a command's own options and examples"],
  ],
  analyze: [
    ["claude-debug.log", "one session, with its summaries"],
    ["--since 7d --by day", "the last week, day by day"],
    ["-o report.html", "one page to share"],
  ],
  plan: [
    ["", "the best settings, then habits"],
    ["--try compact-window=300k", "from 100k to 1M"],
    ["--try cache-lifetime=1h", "or 5m; also subagent-cache-lifetime"],
    ["--try model=sonnet", "also subagent-model"],
    ["--try summaries=off", "or on; also suggestions"],
  ],
  apply: [
    ["", "show the change, and ask"],
    ["--try compact-window=300k --yes", "set this, and do not ask"],
    ["--rules", "rules for CLAUDE.md"],
  ],
  undo: [["", "show what would go back, and ask"]],
  savings: [["", "a week after apply"]],
  why: [
    ["d398f567", "a session, by the start of its id"],
    ["thursday", "or a date, such as 2026-12-01"],
    ["Bash --since 7d", "a tool, or a program such as git"],
    ["src/app.ts", "a file, by the end of its path"],
    ["skill:review", "say the kind where a name has several"],
  ],
  context: [
    ["", "the latest session"],
    ["--session 66dec045", "another one"],
    ["--project . --overview", "all sessions of this project"],
  ],
  receive: [
    ["", "print the settings, and listen"],
    ["--keep-attribute team", "for reports by team"],
    ["--retention 90d", "delete older events"],
  ],
  run: [
    ["-- claude --model opus", "report when you exit"],
    ['-o cost.json -- claude -p "Fix it"', "the report goes to a file"],
  ],
  ci: [
    ["out.json --max-cost 5", "judge a claude -p result"],
    ["events.db --max-summary-share 10%", "judge a store of events"],
    ["out.json", "use ccunseen.config.json"],
  ],
  compare: [
    ["--at 2026-12-08", "you changed a setting on that day"],
    ["2026-11 2026-12", "two months"],
    ["before.log after.log", "two runs of one job"],
  ],
  history: [
    ["", "where it is, and what it holds"],
    ["forget --before 1y", "remove older sessions"],
  ],
  estimate: [["--model opus --agents 3", "three agents on Opus, for an hour"]],
  export: [
    ["--dry-run", "what would be sent"],
    ["--endpoint http://localhost:4318", "send it"],
  ],
};

const namesOf = (command: Command | null): string[] => (command ? [...namesOf(command.parent), command.name()] : []);

export function addExamples(command: Command): void {
  const rows = (EXAMPLES[command.name()] ?? []).map(([args, what]) => ({
    line: [...namesOf(command), args].join(" ").trim(),
    what,
  }));
  const width = Math.max(...rows.map(({ line }) => line.length));
  const lines = rows.map(({ line, what }) => `  ${line.padEnd(width)}  # ${what}`);
  if (lines.length > 0) command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
  for (const each of command.commands) addExamples(each);
}

/** A name that is cut short, or has its letters in another order, is one mistake. */
function mistakes(typed: string, name: string): number {
  const letters = (text: string): string => [...text].sort().join("");
  return (typed.length > 2 && name.startsWith(typed)) || letters(typed) === letters(name) ? 1 : distance(typed, name);
}

/** The parser would take a mistyped command for a path of `analyze`, and then complain of that path or of a flag. */
export function refuseMistypedCommand(command: Command, [word = "", ...rest]: string[], cwd: string): void {
  if (command.commands.length === 0 || !/^[a-z][a-z-]*$/i.test(word)) return;
  const named = word === "help" ? command : command.commands.find((each) => each.name() === word);
  if (named) refuseMistypedCommand(named, rest, cwd);
  if (named || existsSync(resolve(cwd, word))) return;
  const typed = word.toLowerCase();
  const names = [...command.commands.map((each) => each.name()), ...(command.parent ? [] : ["help"])];
  const close = names.filter((name) => mistakes(typed, name) <= (name.length > 4 ? 2 : 1));
  const meant = maxBy(close, (name) => -mistakes(typed, name));
  const start = namesOf(command).join(" ");
  throw new UserError(
    `${word}: no such ${command.parent ? "command" : "file or folder, and no such command"}. ${meant ? `Did you mean "${start} ${meant}"?` : `See ${start} --help.`}`,
  );
}
