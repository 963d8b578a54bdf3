import { expect, test } from "vitest";
import { parse } from "yaml";
import { DIMENSION_ATTRIBUTES } from "../src/claude/dimensions.js";
import { USED_ATTRIBUTES } from "../src/otlp/events.js";
import { ROOT } from "./support/fixtures.js";
import { deadLinks, pagesIn } from "./support/pages.js";
import { example, textOf } from "./support/pipelines.js";

test("each link leads to a file and a heading", () => {
  expect(deadLinks(ROOT)).toEqual([]);
});

// A block marked `bash` is for a Linux server.
test.each(pagesIn(ROOT))("each command of %s suits PowerShell 5, or the next line has one that does", (page) => {
  const lines = [...textOf(page).matchAll(/```sh\n([^`]*)```/g)].flatMap(([, block]) => block.split("\n"));
  const isPosix = (line) => /&&|\|\||[${}<]|\\$|^export |^\w+=/.test(line.replace(/#.*/, ""));
  expect(lines.filter((line, place) => isPosix(line) && !lines[place + 1].startsWith("# PowerShell:"))).toEqual([]);
});

test("the Collector passes on each attribute that ccunseen reads, and besides those only the team", () => {
  const { processors, service } = parse(example("collector.yaml"));
  const kept = processors.transform.log_statements.flatMap((statement) => JSON.parse(/\[.*\]/s.exec(statement)[0]));
  expect(new Set(kept)).toEqual(new Set([...USED_ATTRIBUTES, ...DIMENSION_ATTRIBUTES, "service.name", "team"]));
  for (const pipeline of Object.values(service.pipelines)) expect(pipeline.processors).toContain("transform");
});
