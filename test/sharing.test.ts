/** What reports and exports keep to themselves. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { commandName, urlName } from "../src/facts/call-names.js";
import { context } from "../src/index.js";
import { assistant, jsonl, SESSION } from "./support/builders.js";
import { Chat, call, folderOf, words } from "./support/chat.js";
import { cli, environment, json, scratch } from "./support/cli.js";
import { receiver, valueIn } from "./support/receiver.js";

describe("a command's name", () => {
  test.each([
    ["mysql -pSECRET shop", "mysql"],
    ["psql --password SECRET -f db/seed.sql", "psql"],
    ["make deploy KEY=SECRET", "make deploy"],
    ["git clone https://bob:SECRET@git.example.com/r.git", "git clone https://git.example.com/r.git"],
    ['curl -s "https://api.example.com/v1?t=SECRET#x"', "curl https://api.example.com/v1"],
    ['wget --header "Authorization: Bearer SEC/RET"', "wget"],
    ["aws configure set key wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "aws configure"],
    ["cat -n src/vat.ts README", "cat src/vat.ts README"],
    ["grep -rn a/SECRET.txt src/ lib/a.js | head -5", "grep src/ lib/a.js"],
    ["grep -e a.js -e SECRET.js src/", "grep"],
    ["sed -n '1,20p' docs/a.md", "sed docs/a.md"],
    ["sed -i '' 's/A/SECRET/' .env", "sed .env"],
    ["awk -F , '/SECRET/' data.csv", "awk data.csv"],
    ["# log in with SECRET\ncat .env # it's SECRET", "cat .env"],
    ["aws configure set key /SECmi+K7MDENG/bPxRfiCY", "aws configure"],
    [
      "curl https://h.example/ping/0f8fad5b-d9cb-469f-a165-70867728950e/token=SECRET",
      "curl https://h.example/ping/…/…",
    ],
    ["timeout 60 npm run test:unit -- test/a.test.ts 2>&1", "npm run test:unit test/a.test.ts"],
    ["git -C /a commit -m 'fix SECRET in a.ts'", "git commit"],
    ['claude "/review SECRET now"', "claude"],
    ["python3 -m pytest tests/ -k SECRET", "python3 -m pytest tests/"],
    ['python3 -c "print(SECRET)"', "python3"],
    ["echo SECRET | docker login --password-stdin", "docker login"],
    ["echo SECRET > .env", "echo"],
    ["for t in SECRET b; do wc $t; done", "wc"],
    ["cat > f <<EOF\nSECRET\nEOF", "cat"],
    ["keys=(SECRET b); use", null],
    ['"SECRET" | Set-Clipboard', "Set-Clipboard"],
    ['& "C:\\Program Files\\x.exe" D:\\data\\a.csv', "C:\\Program Files\\x.exe D:\\data\\a.csv"],
    ["node -e 'a;\nSECRET", "node"],
  ])("of %j is %j", (command, name) => {
    expect(commandName(command)).toBe(name);
  });

  test("property: has no flag's value, assignment or URL's secret", () => {
    const secret = fc.stringMatching(/^[\w./+=-]{0,12}$/).map((text) => `${text}SECRET${text}`);
    const forms = [
      "-p%",
      "--token %",
      "--token=%",
      "K=%",
      '-H "A: %"',
      "-u 'a b %'",
      "https://u:%@h/",
      "https://h/?k=%",
    ];
    const argument = fc.tuple(fc.constantFrom(...forms), secret).map(([form, text]) => form.replace("%", text));
    const program = fc.constantFrom("curl", "git push", "./run.sh", "sudo", "npm run");
    fc.assert(
      fc.property(program, fc.array(argument), (start, rest) => {
        expect(commandName([start, ...rest].join(" "))).not.toContain("SECRET");
      }),
    );
  });
});

test("a URL's name has no token of its path", () => {
  expect(urlName("https://hooks.example.com/services/T01/a1B2c3D4e5F6g7H8i9")).toBe(
    "https://hooks.example.com/services/T01/…",
  );
});

describe("context", () => {
  const calls = [
    ["Bash", { command: "mysql -pARGUMENT" }],
    ["WebFetch", { url: "https://docs.example/a?sig=ARGUMENT" }],
    ["Grep", { pattern: "ARGUMENT", path: "src" }],
    ["mcp__api__get", { path: "/v1/users?key=ARGUMENT" }],
    ["mcp__api__get", { path: "https://bob:ARGUMENT@docs.example/a" }],
    ["WebSearch", { query: "ARGUMENT" }],
  ];
  const chat = new Chat().user("PROMPT words");
  for (const [index, [tool, input]] of calls.entries())
    chat.reply(index === 0 ? 20_000 : 6000, [call(`t${index}`, tool, input)]).result(`t${index}`, words(6000));
  chat.reply(6000);
  const shown = (text) => ["mysql", "docs.example", "ARGUMENT", "PROMPT"].filter((word) => text.includes(word));
  const printed = async (...args) => shown((await cli(["context", folderOf(chat), "--all", ...args])).stdout);

  test.each(["json", "markdown", "html"])("in %s has text only with --with-text", async (format) => {
    expect(await printed("-f", format)).toEqual(["mysql", "docs.example"]);
    expect(await printed("-f", format, "--with-text")).toEqual(["mysql", "docs.example", "ARGUMENT", "PROMPT"]);
  });

  test("shows prompts in the terminal, but not in a table that is saved, in the library or in analyze's page", async () => {
    expect(await printed()).toEqual(["mysql", "docs.example", "PROMPT"]);
    const file = join(scratch(), "table.txt");
    await printed("--output", file);
    expect(shown(readFileSync(file, "utf8"))).toEqual(["mysql", "docs.example"]);
    const report = await context([folderOf(chat)], { env: environment() });
    expect(shown(JSON.stringify(report))).toEqual(["mysql", "docs.example"]);
    expect(shown((await cli([folderOf(chat), "-f", "html"])).stdout)).toEqual(expect.not.arrayContaining(["ARGUMENT"]));
  });
});

test("export sends teammates and forks without their names, and keeps them apart", async () => {
  const agents = [
    ["aacme-0123456789abcdef", "acme"],
    ["amerger-0123456789abcdef", "fork"],
    ["bob@acme", "bob"],
    ["a0123456789abcdef", "auditor"],
  ];
  const replies = agents.map(([agentId, attributionAgent], second) =>
    assistant(`m${second}`, { input: 1e6 }, { second, agentId, attributionAgent, isSidechain: true }),
  );
  const { url, store } = await receiver({ grpcPort: null });
  const folder = scratch({ [`${SESSION}.jsonl`]: jsonl(assistant("main", { input: 1e6 }), replies) });
  for (const _time of [1, 2]) await json(["export", folder, "--endpoint", url]);
  const sent = valueIn(store, "SELECT group_concat(source || ' ' || agent_id) FROM events");
  expect(sent).not.toMatch(/acme|merger|bob/);
  expect(sent).toMatch(/agent:builtin:fork a\w+,.*agent:custom:auditor a0123456789abcdef/);
  const { totals, sessions } = await json([store]);
  expect([totals.costUsd, sessions[0].agents.length]).toEqual([10, 4]);
});
