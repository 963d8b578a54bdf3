import { join } from "node:path";
import { expect, test } from "vitest";
import { open } from "../support/browser.js";
import { scratch } from "../support/cli.js";
import { FIXTURES } from "../support/fixtures.js";
import { hostileFiles } from "../support/hostile.js";
import { twoDays } from "../support/midnight.js";

// By arithmetic, as in why.test.ts. Tuesday cost $0.15973 of $0.184735, and the first session $0.127 of that.
const reads = (page, selector, wanted) => expect.poll(() => page.locator(selector).first().innerText()).toMatch(wanted);
const firstRow = (page, title) => page.locator("#lists table", { hasText: title }).locator("tbody a").first();

test("from the costliest day to a session and an item, and back again", async () => {
  const { page, trouble } = await open([scratch(twoDays())]);
  await page.locator('[data-chart="days"] svg:visible a').first().click();
  await reads(page, "#head h2", /^Tuesday 2026-12-01$/);
  await reads(page, "#sum", /≥\$0\.160 on 2026-12-01/);
  expect(await page.locator(".figures").isVisible()).toBe(false);
  await firstRow(page, "Costliest sessions").click();
  await reads(page, "#sum", /≥\$0\.127 on 2026-12-01/);
  expect(await page.locator('#head [data-chart="context"] svg:visible').count()).toBe(1);
  await firstRow(page, "Costliest").click();
  await reads(page, "#head h2", /^\/home\/dev\/shop\/src\/a\.ts$/);
  // Its 40,050 tokens were written once on that day.
  await reads(page, "#sum", /: \$0\.100 on/);

  const other = await page.context().browser().newPage();
  await other.goto(page.url());
  await reads(other, "#sum", /: \$0\.100 on/);
  for (const title of [/^11111111$/, /^Tuesday/, /^Where each dollar went$/]) {
    await page.goBack();
    await reads(page, "#head h2", title);
  }
  expect(await page.locator(".figures").isVisible()).toBe(true);
  expect(trouble).toEqual([]);
});

test("a search for a file gives its cost and its sessions, and one Back ends it", async () => {
  const { page, trouble } = await open([scratch(twoDays())]);
  await page.getByRole("searchbox").pressSequentially("Test\\a.ts");
  await reads(page, "#sum", /^Matches for “Test\\a\.ts”: \$0\.003/);
  expect(await firstRow(page, "Costliest sessions").innerText()).toBe("22222222");
  await page.getByRole("searchbox").fill("Read");
  await reads(page, "#sum", /: \$0\.115/);
  await page.getByRole("searchbox").pressSequentially("x");
  await reads(page, "#sum", /^Nothing in this report matches/);
  await page.goBack();
  await expect.poll(() => page.getByRole("searchbox").inputValue()).toBe("");
  expect(trouble).toEqual([]);
});

test("the flame graph zooms by keyboard, and each box is as wide as its cost", async () => {
  const { page } = await open([scratch(twoDays())]);
  const widthOf = async (selector) => (await page.locator(selector).first().boundingBox()).width;
  // Eight replies of 50 tokens.
  expect((await widthOf(".flame > .cause-output")) / (await widthOf(".flame"))).toBeCloseTo(0.004 / 0.184735, 3);
  await page.getByRole("searchbox").focus();
  for (const key of ["Tab", "Tab", "Tab", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await reads(page, "#pointed", /^Bash: \$0\.009/);
  await page.keyboard.press("Enter");
  await reads(page, "#head h2", /^Bash$/);
  expect(await page.evaluate("document.activeElement.title")).toMatch(/^git: \$0\.008/);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: "session and thread" }).click();
  await expect.poll(() => page.locator(".flame > .frame > a span").allInnerTexts()).toEqual(["11111111", "22222222"]);
});

test("the first screen has the total, the cost over time and the plan with its curve, also without scripts", async () => {
  const { page } = await open([join(FIXTURES, "twins", "base")], {
    javaScriptEnabled: false,
    viewport: { width: 1280, height: 800 },
  });
  for (const selector of [".figures", '[data-chart="days"]', '[data-chart="windows"]']) {
    const { y, height } = await page.locator(selector).boundingBox();
    expect(y + height).toBeLessThan(800);
  }
  expect(await page.locator("main").innerText()).toMatch(/\$7\.\d\d spent.*autoCompactWindow.*With scripts on/s);
});

test("hostile names and links stay text in every view, which fits 400 pixels", async () => {
  const { page, trouble, url } = await open([scratch(hostileFiles())], { viewport: { width: 400, height: 700 } });
  await page.goto(`${url}#order=session`);
  const links = await page.locator("#explorer a").evaluateAll((all) => all.map(({ href }) => href));
  expect(links.filter((link) => link.includes("onerror")).length).toBeGreaterThan(5);
  for (const link of [...links, `${url}#cause=%22%3E%3Cimg+src%3Dx%3E&search=%3Cimg+src%3Dx%3E&%=%`]) {
    await page.evaluate(
      (to) =>
        new Promise((done) => {
          location.hash = "#nothing";
          setTimeout(() => {
            addEventListener("hashchange", done);
            location.href = to;
          });
        }),
      link,
    );
    expect(await page.locator("img, main script").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(400);
  }
  expect(trouble).toEqual([]);
});

test("the page's policy stops any script but its own", async () => {
  const { page, trouble } = await open([scratch(twoDays())]);
  await page.evaluate(() =>
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" })),
  );
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(trouble).toEqual([expect.stringContaining("Content Security Policy")]);
});
