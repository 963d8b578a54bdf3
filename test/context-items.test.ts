/** Everything that enters a context is an item. Prices: $2.50 to write and $0.10 to read a million tokens. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AFTER_FIRST_PROMPT } from "../src/claude/attachments.js";
import { AGENT, at, jsonl, OTHER_SESSION, usage } from "./support/builders.js";
import { Chat, call, contextOf, folderOf, ofKind, sessionOf, tokensOf, total, words } from "./support/chat.js";
import { cli, expectNear, json, recording, scratch } from "./support/cli.js";
import { filesIn } from "./support/fixtures.js";

const make = [call("t", "Bash", { command: "make" })];
const image = { type: "image", source: { data: "x".repeat(90_000) } };
const carrying = ({ byCause }) => total(byCause.filter(({ cause }) => /startup|replies|incoming/.test(cause)));

const withTextOf = async (...chats) => (await json(["context", folderOf(...chats), "--with-text"])).sessions[0];

describe("kinds", () => {
  test("a skill's body is the skill, and not its launch notice", async () => {
    const session = await sessionOf(
      new Chat()
        .start([call("t", "Skill", { skill: "big" })])
        .result("t", "done")
        .user(words(39_999), { isMeta: true, sourceToolUseID: "t" })
        .reply(40_000)
        .user("more")
        .reply(1),
    );
    expect(ofKind(session, "skill")).toMatchObject([{ name: "big", addedTokens: 39_999, rereadTokens: 39_999 }]);
    expect(ofKind(session, "skill")[0].costUsd).toBeCloseTo((39_999 * 2.6) / 1e6, 9);
    expect(session.results).toMatchObject([{ tool: "Skill", addedTokens: 1 }]);
  });

  test("a line after a command is its body, unless the command printed something first", async () => {
    const command = "<command-message>audit</command-message>\n<command-name>/audit</command-name>";
    const called = () => new Chat().start().user(`${command}<command-args>the ledger</command-args>`);
    const session = await withTextOf(called().user(words(5000), { isMeta: true }).reply(5030));
    expect(ofKind(session, "skill")).toMatchObject([{ name: "audit" }]);
    expect(session.prompts[1].text).toBe("/audit the ledger");
    const printed = called().user("<local-command-stdout></local-command-stdout>").user(words(5000), { isMeta: true });
    const { items } = await sessionOf(printed.user("next").reply(5040));
    expect(items[1]).toMatchObject({ kind: "attachment", name: "output of your own command" });
  });

  test.each([
    [{ type: "edited_text_file", filename: "/a.c", snippet: words(7500) }, "attachment", "edited_text_file /a.c"],
    [{ type: "file", filename: "/b", content: { file: { content: words(7500) } } }, "attachment", "file /b"],
    [{ type: "file", filename: "/c.pdf", content: { type: "pdf" } }, "attachment", "PDF /c.pdf"],
    [{ type: "of_a_later_client", body: words(7500) }, "attachment", "of_a_later_client"],
    [{ type: "hook_additional_context", hookName: "PostToolUse", content: [words(7500)] }, "hook", "PostToolUse"],
    [{ type: "invoked_skills", skills: [{ name: "vat", content: words(7500) }] }, "skill", "vat"],
    [{ type: "deferred_tools_delta", addedLines: [words(7500)] }, "tool-definitions", "deferred_tools_delta"],
  ])("an attachment beside a short result is not blamed on it: %#", async (attachment, kind, name) => {
    const session = await sessionOf(new Chat().start(make).result("t", "done").attach(attachment).reply(10_000));
    expect(ofKind(session, kind)).toMatchObject([{ name, addedTokens: 9999 }]);
    expect(session.results).toMatchObject([{ addedTokens: 1 }]);
  });

  test("what a hook printed for the client alone is no item", async () => {
    const quiet = { type: "hook_success", hookName: "PreToolUse", content: "", stdout: words(900) };
    const session = await sessionOf(new Chat().start(make).attach(quiet).result("t", words(900)).reply(900));
    expect([tokensOf(session, "hook"), tokensOf(session, "result")]).toEqual([0, 900]);
  });

  test("a reminder is an item of its own, and no part of the result before it", async () => {
    const reminder = { type: "task_reminder", content: [] };
    const session = await sessionOf(new Chat().start(make).result("t", words(890)).attach(reminder).reply(1000));
    expect([tokensOf(session, "attachment"), tokensOf(session, "result")]).toEqual([110, 890]);
    expect(session.results).toMatchObject([{ addedTokens: 890 }]);
  });

  test("images, PDFs and loaded tools take what the text leaves", async () => {
    const pasted = (block, added) =>
      sessionOf(
        new Chat()
          .start()
          .user([{ type: "text", text: words(50) }, block])
          .reply(added),
      );
    expect(ofKind(await pasted(image, 3050), "attachment")).toMatchObject([{ name: "image", addedTokens: 3000 }]);
    expect(ofKind(await pasted({ type: "document" }, 60_050), "attachment")).toMatchObject([
      { name: "PDF", addedTokens: 60_000 },
    ]);
    const search = new Chat().start([call("t", "ToolSearch")]);
    const loaded = await sessionOf(search.result("t", [{ type: "tool_reference", tool_name: "Monitor" }]).reply(3000));
    expect(ofKind(loaded, "tool-definitions")).toMatchObject([{ name: "Monitor", addedTokens: 3000 }]);
  });

  test("growth that the lines cannot hold is unexplained, unless the API names its cause", async () => {
    const grown = (options) =>
      sessionOf(new Chat().start(make).result("t", words(10)).reply(30_010, undefined, options));
    const [plain, changed] = [await grown({}), await grown({ miss: "tools_changed" })];
    expect([tokensOf(plain, "unexplained"), tokensOf(plain, "result")]).toEqual([30_000, 10]);
    expect([tokensOf(changed, "tool-definitions"), tokensOf(changed, "result")]).toEqual([30_000, 10]);
  });

  test("dense text is no reason for doubt", async () => {
    const session = await sessionOf(new Chat().start(make).result("t", "語".repeat(8000)).reply(12_000));
    expect(ofKind(session, "result")).toMatchObject([{ addedTokens: 12_000, sizeIsEstimate: false, basis: "priced" }]);
  });

  test("a reply is thinking, text and tool input", async () => {
    const input = { file_path: "/a", content: "x".repeat(3770) };
    const content = [{ type: "thinking", thinking: "" }, { type: "text", text: words(500) }, call("t", "Write", input)];
    const split = async (usage, added = 1) => {
      const session = await sessionOf(
        new Chat().start(content, { output: 5000, usage }).result("t", "done").reply(added),
      );
      return ["thinking", "reply", "tool-input"].map((kind) => tokensOf(session, kind));
    };
    // The input is 3,800 bytes of JSON, and a call has 50 tokens around it.
    expect(await split({})).toEqual([3500, 500, 1000]);
    expect(await split({ output_tokens_details: { thinking_tokens: 2000 } })).toEqual([2000, 1000, 2000]);
    // The next prompt grew by less than the output: it left thinking out.
    expect(await split({}, -3000)).toEqual([500, 500, 1000]);
  });

  test("a paste is not lost when the thinking before it is dropped", async () => {
    const thought = new Chat().start([{ type: "thinking" }, { type: "text", text: words(100) }], { output: 12_000 });
    const session = await sessionOf(thought.user(words(7000)).reply(7000 - 11_900));
    expect(["prompt", "reply", "thinking"].map((kind) => tokensOf(session, kind))).toEqual([7000, 100, 0]);
  });

  test("a size far above the text's usual one is marked as an estimate", async () => {
    const usual = new Chat().start().user(words(900)).reply(900).user(words(900)).reply(900, make);
    const session = await sessionOf(usual.result("t", words(3000)).reply(12_000));
    expect(ofKind(session, "result")).toMatchObject([{ sizeIsEstimate: true, basis: "estimated" }]);
  });

  test("after a compaction, only the system prompt and the tools are still carried", async () => {
    const chat = new Chat().user(words(10_000)).reply(30_000).user("more").reply(1).compact();
    const session = await sessionOf(chat.user(words(2000), { isCompactSummary: true }).reply(22_000));
    const costOf = (name) => session.items.find((item) => item.name === name).costUsd * 1e6;
    // The summary is smaller than the first prompt, so all of it is within the start-up's size.
    expect(costOf(AFTER_FIRST_PROMPT)).toBeCloseTo(2000 * 2.5, 3);
    expect(costOf("first prompt and environment")).toBeCloseTo(10_000 * (2.5 + 0.1), 3);
    // The last request read nothing from the cache.
    expect(costOf("tool definitions and system prompt")).toBeCloseTo(20_000 * (2.5 + 0.1 + 2.5), 3);
  });

  test("events alone give items that add up, and no prompts", async () => {
    const args = [recording("2.1.358-context-bloat", "otlp"), "--no-discover"];
    const [session] = (await json(["context", ...args])).sessions;
    expect(total(session.items)).toBeCloseTo(carrying((await json(["analyze", ...args])).totals), 7);
    expect(session.prompts).toEqual([]);
    expect(tokensOf(session, "unexplained")).toBe(0);
  });
});

describe("the tree", () => {
  test("a result is not blamed for another branch, nor re-read by it", async () => {
    const chat = new Chat().start();
    const fork = chat.last;
    const first = chat.user(words(30_000)).reply(30_000, make).result("t", words(700)).last;
    chat
      .from(fork)
      .user("again")
      .reply(1, [call("e", "Edit")])
      .result("e", "done")
      .reply(1);
    const { results, threads } = await sessionOf(chat.from(first).reply(700));
    expect(results).toMatchObject([
      { tool: "Bash", addedTokens: 700, timesReread: 0 },
      { tool: "Edit", addedTokens: 1, timesReread: 0 },
    ]);
    expect(threads[0].tokensByKind.prompt).toEqual([0, 30_000, 1, 1, 30_000]);
  });

  test("what two branches share is added once, and re-read by both", async () => {
    const edit = call("t", "Edit", { file_path: "/a", old_string: "a", new_string: "b" });
    const chat = new Chat().start([edit]).result("t", words(9000));
    const fork = chat.last;
    const { sessions, findings } = await contextOf(chat.reply(9000).from(fork).user("").reply(9000));
    // Each branch wrote it to the cache, at $2.50.
    expect(sessions[0].results).toMatchObject([{ addedTokens: 9000, timesReread: 1, costUsd: 0.045 }]);
    expect(["result", "tool-input"].map((kind) => tokensOf(sessions[0], kind))).toEqual([9000, 100]);
    expect([findings.length, sessions[0].narrowEdits.count]).toEqual([1, 1]);
  });

  test("reading a file again after a rewind is no repeat", async () => {
    const readOnce = (chat, id) =>
      chat
        .user("look")
        .reply(1, [call(id, "Read", { file_path: "/a" })])
        .result(id, words(900))
        .reply(900);
    const [rewound, straight] = [new Chat().start(), new Chat().start()];
    const fork = rewound.last;
    expect((await contextOf(readOnce(readOnce(rewound, "a").from(fork), "b"))).findings).toEqual([]);
    expect((await contextOf(readOnce(readOnce(straight, "a"), "b"))).findings).toMatchObject([
      { code: "repeated-read" },
    ]);
  });

  test("parallel results count, also beside the way and before their call", async () => {
    const chat = new Chat().start([call("a", "Read", { file_path: "/a" }), call("b", "Grep")]);
    const caller = chat.last;
    chat.result("a", words(3000)).from(caller).result("b", words(1000)).reply(4000);
    const [prompt, reply, a, b, next] = chat.records;
    for (const records of [chat.records, [prompt, a, reply, b, next]])
      expect((await sessionOf(records)).results).toMatchObject([
        { tool: "Read", addedTokens: 3000 },
        { tool: "Grep", addedTokens: 1000 },
      ]);
  });

  test("replayed rows count once, and the next compaction is of the latest context", async () => {
    const chat = new Chat().start(make).result("t", words(9900)).reply(9900);
    const [old, history] = [chat.last, [...chat.records]];
    chat
      .compact()
      .user(words(1000), { isCompactSummary: true })
      .reply(21_000, [call("u", "Grep")]);
    const written = chat.result("u", words(8000)).reply(8000).records.length;
    chat.from(old).compact().user(words(1200), { isCompactSummary: true }).reply(21_200);
    const session = await sessionOf(chat.records.toSpliced(written, 0, ...history));
    expect(session.compactions).toMatchObject([
      { beforeTokens: 30_000, afterTokens: 21_000 },
      { beforeTokens: 29_100, afterTokens: 21_200 },
    ]);
    expect(session.results.map(({ rereadTokens }) => rereadTokens)).toEqual([9900, 8000]);
  });

  test("a reply that is written after its boundary stands before it, and what is preserved is carried on", async () => {
    const chat = new Chat().start(make).result("t", words(9900));
    const before = chat.last;
    const kept = chat
      .reply(9900, [call("u", "Grep")])
      .result("u", words(6000))
      .records.splice(-2);
    chat.records.push(...kept);
    chat.from(before).compact({ trigger: "auto", preservedMessages: { uuids: kept.map(({ uuid }) => uuid) } });
    const summary = chat.user(words(1000), { isCompactSummary: true }).last;
    const [boundary, text, next] = chat.reply(27_000).records.slice(-3);
    // Its counts are zeroed there, but for the detail of its cache write.
    const message = { ...kept[0].message, usage: usage({ cache_creation: { ephemeral_5m_input_tokens: 10_000 } }) };
    const late = [{ ...kept[0], message, parentUuid: summary }, kept[1], { ...next, parentUuid: kept[1].uuid }];
    const session = await sessionOf([
      ...chat.records.slice(0, 3),
      { ...boundary, logicalParentUuid: "x" },
      text,
      ...late,
    ]);
    expect(session.compactions).toMatchObject([{ beforeTokens: 30_000, afterTokens: 27_000 }]);
    expect(session.basis).toBe("estimated");
    expect(session.results.map(({ tool }) => tool)).toEqual(["Bash", "Grep"]);
    expectNear(tokensOf(session, "compaction-summary"), 1000, 0.01);
    expectNear(tokensOf(session, "result"), 9900 + 6000, 0.001);
  });

  test("the first reply after a compaction can name the boundary's parent", async () => {
    const chat = new Chat().start(make).result("t", words(50_000)).reply(50_000).user("on");
    const parent = chat.last;
    const [summary, reply] = chat
      .compact()
      .user(words(900), { isCompactSummary: true })
      .reply(20_899)
      .records.splice(-2);
    const session = await sessionOf([...chat.records, { ...reply, parentUuid: parent }, summary]);
    expect(session.compactions).toMatchObject([{ beforeTokens: 70_100 }]);
    // One of its tokens takes the place of the first prompt, "go".
    expect(tokensOf(session, "compaction-summary")).toBe(900 - 1);
  });

  test("a retry's notice that is written late starts no branch", async () => {
    const chat = new Chat().start(make).result("t", "done");
    const failedAt = chat.last;
    chat
      .reply(1, [call("u", "Grep")])
      .result("u", words(50_000))
      .reply(50_000);
    chat
      .line("system", { subtype: "api_error", timestamp: at(3.5) })
      .user("next")
      .reply(1);
    chat.records.at(-3).parentUuid = failedAt;
    const session = await sessionOf(chat);
    expect(tokensOf(session, "unexplained")).toBe(0);
    expect(session.results[0]).toMatchObject({ tool: "Grep", timesReread: 1 });
  });

  test("a request of unknown size passes its lines on to the next", async () => {
    const chat = new Chat()
      .start(make)
      .result("t", words(3000))
      .reply(3000, [call("u", "Grep")], { output: 0 });
    chat.result("u", words(1000)).reply(1000).records[3].message.usage = {};
    const { results } = await sessionOf(chat);
    expect(results.map(({ addedTokens }) => addedTokens)).toEqual([3000, 1000]);
  });

  test("a fork, or a period that starts late, begins with the earlier conversation", async () => {
    const chat = new Chat().start(make).result("t", words(5000)).reply(5000).user(words(300)).reply(300);
    const fork = chat.records.map((record) => ({ ...record, sessionId: OTHER_SESSION }));
    const forked = (await contextOf(chat.records.slice(0, 4), fork)).sessions.find(({ id }) => id === OTHER_SESSION);
    const [late] = (await json(["context", folderOf(chat), "--since", at(5)])).sessions;
    for (const session of [forked, late]) {
      const kinds = ["startup", "earlier-conversation", "reply", "prompt"];
      expect(kinds.map((kind) => tokensOf(session, kind))).toEqual([20_000, 5100, 100, 300]);
      expect(total(session.items) * 1e6).toBeCloseTo(25_100 * 0.1 + 400 * 2.5, 3);
    }
  });

  test("a thread whose earlier lines are elsewhere does not blame its system prompt", async () => {
    const { records } = new Chat().user(words(500)).reply(400_000);
    const forked = [{ type: "fork-context-ref", parentLastUuid: "x" }, ...records];
    for (const lines of [forked, records.with(0, { ...records[0], parentUuid: "x" })]) {
      const { sessions, findings } = await contextOf(lines);
      expect(sessions[0].items[0]).toMatchObject({
        name: "earlier conversation and its start-up",
        addedTokens: 399_500,
      });
      expect(findings).toEqual([]);
    }
  });

  test.each(["builder", "code_reviewer"])("the teammate %s is an agent, whose name --redact hides", async (name) => {
    const agentId = `a${name}-5c1e0d2b7a3f4e60`;
    const main = new Chat().start([call("t", "Agent")]).result("t", words(10), { toolUseResult: { agentId } });
    main
      .reply(10)
      .user(`<teammate-message teammate_id="${name}">${words(200)}`)
      .reply(220);
    const teammate = new Chat({ name, agentId, isSidechain: true, attributionAgent: name }).start();
    const session = await sessionOf(main, teammate);
    expect(session.agents).toMatchObject([{ id: agentId, returnedTokens: 230 }]);
    expect(session.prompts).toHaveLength(1);
    for (const command of ["analyze", "context"])
      expect(JSON.stringify(await json([command, folderOf(main, teammate), "--redact"]))).not.toContain(name);
  });

  const step = fc.record({
    parent: fc.nat(),
    bytes: fc.nat(9000),
    added: fc.integer({ min: -400, max: 9000 }),
    output: fc.nat(3000),
    event: fc.constantFrom("prompt", "result", "result", "thinking", "compaction", "cold", "tools", "unpriced"),
  });

  test("property: in any tree, items add up to the carrying causes, prompts to the cost, and kinds to each prompt", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
        const chat = new Chat().start([call("c0", "Bash")]);
        const replies = [chat.last];
        for (const { parent, bytes, added, output, event } of steps) {
          const [place, text] = [parent % replies.length, "x".repeat(bytes)];
          chat.from(replies[place]);
          if (event === "compaction") chat.compact().user(text, { isCompactSummary: true });
          else if (event === "result") chat.result(`c${place}`, text);
          else chat.user(text);
          const content = [call(`c${replies.length}`, "Bash"), ...(event === "thinking" ? [{ type: "thinking" }] : [])];
          const options = {
            output,
            ...(event === "cold" && { usage: { read: 0, input: 15_000 } }),
            ...(event === "tools" && { miss: "tools_changed" }),
            ...(event === "unpriced" && { model: "unheard-of" }),
          };
          replies.push(chat.reply(added + (event === "compaction" ? 15_000 : 0), content, options).last);
        }
        const session = await sessionOf(chat);
        const [{ promptTokens, tokensByKind, growth }] = session.threads;
        expect(total(session.items)).toBeCloseTo(carrying(session), 7);
        expect(total(session.byKind)).toBeCloseTo(carrying(session), 7);
        expect(total(session.prompts)).toBeCloseTo(session.costUsd, 7);
        expect(total(session.prompts, "requests")).toBe(replies.length);
        expect(session.items.filter(({ addedTokens, costUsd }) => addedTokens <= 0 || costUsd < 0)).toEqual([]);
        expect(promptTokens.map((_, index) => total(Object.values(tokensByKind), index))).toEqual(promptTokens);
        expect(growth.results + growth.prompts + growth.replies + growth.dropped).toBe(growth.billed);
      }),
    );
  });
});

describe("prompts", () => {
  const main = () =>
    new Chat()
      .user("<system-reminder>Open: a.c</system-reminder>\nFind   the\nSECRET bug")
      .reply(20_000, [call("t", "Agent")])
      .result("t", words(100))
      .reply(100)
      .user(`Now this: ${words(7000)}`)
      .reply(7000)
      .user("<task-notification>done", { origin: { kind: "task-notification" } })
      .reply(10);
  // It starts during the first prompt, and its second request comes after the next one.
  const agent = () => {
    const chat = new Chat({ name: "agent", second: 1.5, isSidechain: true, agentId: AGENT });
    return chat.start(make).result("t", words(400)).reply(400, undefined, { second: 30 });
  };

  test("each has its requests until the next, and those of the subagents that it started", async () => {
    const { prompts } = await withTextOf(main(), agent());
    expect(prompts).toMatchObject([
      {
        time: "2026-12-01T10:00:01.000Z",
        text: "Find the SECRET bug",
        requests: 4,
        addedTokens: 100 + 100 + 100 + 500,
      },
      { text: `Now this: ${words(17).trim()}…`, requests: 2, addedTokens: 7000 + 100 + 10 },
    ]);
    const thread = (added) => 20_000 * 2.5 + 20_000 * 0.1 + (100 + added) * 2.5 + 2 * 100 * 10;
    expect(prompts[0].costUsd * 1e6).toBeCloseTo(thread(100) + thread(400), 3);
  });

  test("their words are in `context` alone: not with --redact, in findings, in other reports or on disk", async () => {
    const chat = main()
      .user(`SECRET ${words(9000)}`)
      .reply(9000);
    const [home, claude] = [scratch(), scratch({ "projects/p/s.jsonl": jsonl(chat.records) })];
    const env = { HOME: home, CLAUDE_CONFIG_DIR: claude };
    const printed = async (...args) => (await cli(args, { env })).stdout;
    expect(await printed("context")).toContain("SECRET");
    for (const format of ["table", "json", "html", "markdown", "csv"]) {
      expect(await printed("context", "--redact", "--all", "--format", format)).not.toMatch(/SECRET|Now this/);
      expect(await printed("analyze", "--format", format)).not.toMatch(/SECRET|Now this/);
    }
    expect(JSON.stringify((await json(["context"], { env })).findings)).not.toContain("SECRET");
    const stored = filesIn(home).map((path) => readFileSync(join(home, path), "utf8"));
    expect(stored.length).toBeGreaterThan(0);
    expect(stored.join()).not.toContain("SECRET");
  });
});
