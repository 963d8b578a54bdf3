import { expect, test } from "vitest";
import { EXAMPLES } from "../src/cli/help.js";
import { buildProgram } from "../src/cli/program.js";
import { WORDINGS, warning } from "../src/facts/warnings.js";
import { jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, scratch } from "./support/cli.js";
import { textOf } from "./support/pipelines.js";

const commandsIn = (command) => [command, ...command.commands.flatMap(commandsIn)];
const PROGRAM = buildProgram({}, undefined, () => {});
const namesOf = (command) => (command.parent ? [...namesOf(command.parent), command.name()] : []);
const flagsIn = (text) => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? [];

test.each(Object.keys(EXAMPLES))("the examples of %s fit in 80 columns", async (name) => {
  const { stdout } = await cli([...(name === "ccunseen" ? [] : [name]), "--help"]);
  expect(
    stdout
      .split("\nExamples:\n")[1]
      .split("\n")
      .filter((line) => line.length > 80),
  ).toEqual([]);
});

test.each(
  commandsIn(PROGRAM)
    .map(namesOf)
    .filter(([name]) => name !== "statusline")
    .map((names) => [names]),
)("the help of %j names only flags that the command has", async (names) => {
  const commandOf = (words) =>
    words.reduce((at, word) => at.commands.find((each) => each.name() === word) ?? at, PROGRAM);
  const foreign = (words, text) => {
    const { options } = commandOf(commandOf(words) === PROGRAM ? ["analyze"] : words);
    return flagsIn(text).filter((flag) => !["--help", "--version", ...options.map(({ long }) => long)].includes(flag));
  };
  const [options, examples = ""] = (await cli([...names, "--help"])).stdout.split("\nExamples:\n");
  expect(foreign(names, options)).toEqual([]);
  for (const line of examples.split("\n")) {
    const [typed, comment = ""] = line.split(" # ");
    expect(foreign(typed.trim().split(" ").slice(1), `${typed.split(" -- ")[0]} ${comment}`), line).toEqual([]);
  }
});

test.each([
  [["contxt"], 'Did you mean "ccunseen context"?'],
  [["recieve", "--http-port", "0"], 'Did you mean "ccunseen receive"?'],
  [["status"], 'Did you mean "ccunseen statusline"?'],
  [["rnu", "--", "claude"], 'Did you mean "ccunseen run"?'],
  [["help", "Compare"], 'Did you mean "ccunseen compare"?'],
  [["history", "frget", "--all"], 'Did you mean "ccunseen history forget"?'],
  [["daily"], "no such file or folder, and no such command. See ccunseen --help."],
])("%j gets a suggestion", async (args, message) => {
  expect(await cli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("a file whose name is like a command's is read", async () => {
  const cwd = scratch({ exports: jsonl(logsRequest([requestAttributes(1)])) });
  expect((await cli(["exports"], { cwd })).stdout).toContain("$0.010 spent");
});

test("the page of warnings has every code and no other, and a warning shows its code", async () => {
  const listed = [...textOf("docs", "warnings.md").matchAll(/^\| (`[^|]*)/gm)].flatMap(([, cell]) =>
    cell.match(/[a-z-]+/g),
  );
  expect(listed.sort()).toEqual([...new Set(Object.keys(WORDINGS).map((key) => warning(key).code))].sort());
  const cut = scratch({ events: `${jsonl(logsRequest([requestAttributes(1)]))}{"resourceLogs":[` });
  expect((await cli([cut])).stderr).toContain("[cut-last-line]\n");
});
