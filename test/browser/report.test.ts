import { expect, test } from "vitest";
import { open } from "../support/browser.js";
import { jsonl } from "../support/builders.js";
import { recording, scratch } from "../support/cli.js";
import { bash, conversation } from "../support/conversation.js";
import { hostileFiles } from "../support/hostile.js";

const chart = (page, type) => page.locator(`[data-chart="${type}"] svg:visible`);

test("the cost report has its charts and the right totals", async () => {
  const { page, trouble } = await open([recording("2.1.312-three-agents")], { viewport: { width: 900, height: 700 } });
  expect(await page.locator(".figures dd").allInnerTexts()).toEqual([
    "$0.280\n40 requests",
    expect.stringMatching(/^\d\d%\nof the cost$/),
    "$0.034\n12.2% of the cost",
    "10.8%\n7 summaries",
    "26.9k\ntokens",
  ]);
  for (const type of ["causes", "sources", "days", "timeline", "context"])
    expect((await chart(page, type).boundingBox()).height).toBeGreaterThan(50);
  expect(await chart(page, "sources").locator("rect.unseen").count()).toBe(2);
  expect(await chart(page, "timeline").locator(".lane title").allTextContents()).toContain(
    "auditor: 6 requests, 2 summaries sent, 1 skipped",
  );
  expect(await page.locator(".advice li").count()).toBe(2);
  expect(trouble).toEqual([]);
});

test("the context curve labels its largest jumps and marks the compaction", async () => {
  const { page, trouble } = await open([recording("2.1.358-context-bloat")]);
  expect(await chart(page, "context").locator("text").allTextContents()).toContainEqual(
    expect.stringMatching(/^\+17\.7k Read src\/pricing\.js/),
  );
  expect(await chart(page, "context").locator(".compaction").count()).toBe(1);
  expect(trouble).toEqual([]);
});

test("advice stands above the tables, and no tile is unknown", async () => {
  const { page } = await open([recording("2.1.312-three-agents", "claude-debug.log"), "--no-discover"]);
  expect(await page.locator(".figures dt").allInnerTexts()).toEqual(["Cost", "Summary share"]);
  const top = async (selector) => (await page.locator(selector).first().boundingBox()).y;
  expect(await top(".advice")).toBeLessThan(await top("table"));
});

test.each([900, 375])(
  "labels do not overprint at %d pixels, even where large jumps follow each other",
  async (width) => {
    const small = Array.from({ length: 60 }, () => bash("ls", 100));
    const jumps = ["first", "second", "third"].map((name) => bash(`cat ${name}-${"long-".repeat(12)}name`, 9000));
    const input = scratch({ t: jsonl(conversation([...small, ...jumps, ...small], { startup: 190_000 })) });
    const { page } = await open([input], { viewport: { width, height: 700 } });
    const boxes = await page
      .locator("svg:visible text")
      .evaluateAll((labels) =>
        labels.map((label) => ({ text: label.textContent, ...label.getBoundingClientRect().toJSON() })),
      );
    const overlap = (a, b) =>
      a !== b && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    expect(boxes.filter(({ text }) => text.startsWith("+9."))).toHaveLength(3);
    expect(boxes.filter((a) => boxes.some((b) => overlap(a, b)))).toEqual([]);
  },
);

test.each(["analyze", "context", "compare", "ci"])(
  "%s: hostile names stay text, and the page fits a phone in the dark",
  async (command) => {
    const input = scratch(hostileFiles());
    const more = { compare: [input], ci: ["--max-cost", "0"] }[command] ?? [];
    const { page, trouble } = await open([command, input, ...more], {
      viewport: { width: 375, height: 700 },
      colorScheme: "dark",
    });
    expect(await page.locator("img, main script").count()).toBe(0);
    expect(await page.locator("main").innerText()).toContain("<img src=x");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(375);
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    expect(await background()).toBe("rgb(20, 23, 28)");
    await page.emulateMedia({ media: "print" });
    expect(await background()).toBe("rgb(255, 255, 255)");
    expect(trouble).toEqual([]);
  },
);
