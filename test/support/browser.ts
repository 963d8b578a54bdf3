import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect } from "vitest";
import { realCli, scratch } from "./cli.js";

let browser = null;

beforeAll(async () => {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("No Chromium on PATH. Install it, or set CHROMIUM to its path.");
  browser = await chromium.launch({
    executablePath,
    args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
  });
});
afterAll(() => browser?.close());

/** `trouble` collects console errors, dialogs and every request but the page's own. */
export async function open(args, options = {}) {
  const path = join(scratch(), "report.html");
  expect((await realCli([...args, "--output", path])).status).toBeLessThan(2);
  const page = await browser.newPage(options);
  const url = pathToFileURL(path).href;
  const trouble = [];
  page
    .on("console", (message) => trouble.push(message.text()))
    .on("pageerror", (error) => trouble.push(error))
    .on("dialog", () => trouble.push("dialog"));
  page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble, url };
}
