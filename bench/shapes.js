// npm run bench:shapes -- [TEXT]. Rare shapes of input, each at N and 10 N. Time must grow no faster than the input.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { assistant, at, costState, entry, jsonl, T0 } from "../test/support/builders.js";
import { BIN, writeFiles } from "../test/support/fixtures.js";
import { measure, printTable, WORK } from "./measure.js";

const range = (count) => Array.from({ length: count }, (_, place) => place);
const idOf = (number) => `${number.toString(16).padStart(8, "0")}-0000-4000-8000-000000000000`;
const log = (...lines) => lines.map(([second, text]) => `${at(second)} [DEBUG] ${text}\n`).join("");
const LAUNCH = "MDM settings load completed";
const request = (source) => `[API REQUEST] /v1/messages source=${source}`;
const MAIN = request("repl_main_thread");
const total = (turn, usd, apiMs) =>
  `[engine] turn ${turn} end (turns=1 usage in=3 out=40 cost=$${usd.toFixed(4)} api=${apiMs}ms stop=end_turn)`;
const eachLog = (count, linesOf) => range(count).map((n) => [`${n}.log`, log(...linesOf(n))]);
const eachSession = (count, recordsOf) => range(count).map((n) => [`p/${idOf(n)}.jsonl`, jsonl(recordsOf(n, idOf(n)))]);

function longSession(count) {
  const records = range(count).flatMap((n) => {
    const call = { type: "tool_use", id: `t${n}`, name: "Read", input: { file_path: `/p/d${n % 300}/f${n}.ts` } };
    const usage = { read: 10_000 + (n % 2000) * 60, write: 60, output: 50 };
    const result = { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: "x".repeat(40) }] };
    return [
      assistant(`m${n}`, usage, { second: n * 120, uuid: `a${n}`, parentUuid: `u${n - 1}`, content: [call] }),
      entry("user", n * 120 + 1, { uuid: `u${n}`, parentUuid: `a${n}`, message: result }),
    ];
  });
  return [["long.jsonl", jsonl(records)]];
}

/** Each has its name, its N, its files and its command. */
const SHAPES = [
  [
    "Logs that begin mid-run, at once",
    500,
    (count) =>
      eachLog(count, (n) => [
        [n / 1000, MAIN],
        [60, total(2, 1 + n / 100, 900 + n)],
      ]),
  ],
  [
    "Logs that begin mid-run, in turn",
    500,
    (count) =>
      eachLog(count, (n) => [
        [n, MAIN],
        [n + 0.5, total(2, 1 + n / 100, 900 + n)],
      ]),
  ],
  [
    "Logs that begin in one millisecond",
    500,
    (count) =>
      eachLog(count, (n) => [
        [0, LAUNCH],
        [0, MAIN],
        [1 + n / 1000, total(1, 1 + n / 100, 900)],
      ]),
  ],
  [
    "Equal totals",
    500,
    (count) => [
      ...eachLog(count, (n) => [
        [n * 60, LAUNCH],
        [n * 60 + 1, MAIN],
        [n * 60 + 2, total(1, 2, 900)],
      ]),
      ...eachSession(count, (n, sessionId) => [
        assistant(`m${n}`, { input: 1e6 }, { sessionId, second: n * 60 + 2 }),
        costState(2, { input: 1e6 }, { sessionId, startTime: T0 + n * 60_000, totalAPIDuration: 5000 }),
      ]),
    ],
  ],
  [
    "Clients that share a log",
    2000,
    (count) => [
      [
        "all.log",
        log(
          ...range(count).map((n) => [n, LAUNCH]),
          ...range(count).flatMap((n) => [
            [count + n, MAIN],
            [count + n + 0.5, total(1, 1 + n / 100, 900)],
          ]),
        ),
      ],
    ],
  ],
  [
    "Subagents that a total cannot hold",
    1000,
    (count) => [
      [`${idOf(0)}.txt`, log([0, LAUNCH], [1, MAIN], [count + 9, total(1, 0.0001, 900)])],
      ...eachSession(1, (_, sessionId) => [
        assistant("m", { input: 1000 }, { sessionId, second: 2 }),
        ...range(count).map((n) => assistant(`m${n}`, { input: 1000 }, { sessionId, second: 3 + n, agentId: `a${n}` })),
      ]),
    ],
  ],
  [
    "Sessions of one lineage",
    1000,
    (count) =>
      eachSession(count, (n, sessionId) => [
        assistant(`m${n}`, { input: 1000 }, { sessionId, second: n * 60, forkedFrom: { sessionId: "gone" } }),
        costState(count - n, { input: 1000 }, { sessionId }),
      ]),
  ],
  ...[["plan"], ["why", "all"], ["analyze", "--format", "html"]].map((args) => [
    `One session: ${args.join(" ")}`,
    5000,
    longSession,
    args,
  ]),
];

const rows = [];
for (const [name, count, filesOf, args = ["analyze"]] of SHAPES.filter(([each]) =>
  each.includes(process.argv[2] ?? ""),
)) {
  const runs = [];
  for (const size of [count, count * 10]) {
    rmSync(join(WORK, "shape"), { recursive: true, force: true });
    const folder = writeFiles(join(WORK, "shape"), filesOf(size));
    runs.push(await measure([process.execPath, BIN, ...args, folder, "--no-cache"]));
  }
  const [small, large] = runs;
  const figures = `${large.seconds.toPrecision(2)} s, ${large.mib.toFixed(0)} MiB`;
  rows.push([name, count * 10, figures, `${(large.seconds / small.seconds).toFixed(1)} ×`]);
}
printTable(["Shape", "10 N", "At 10 N", "Over N"], rows);
