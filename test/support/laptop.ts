import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { at, jsonl, T0 } from "./builders.js";
import { cli, json, locationsIn, scratch } from "./cli.js";
import { recordedFiles, writeFiles } from "./fixtures.js";

export const DAY = 86_400;

/** A machine on which sessions and changes come on numbered days. */
export function laptop(cwd = scratch()) {
  const HOME = scratch({ ".claude/settings.json": "{}" });
  const [folder, journal] = [join(HOME, ".claude"), locationsIn(HOME).journalFile];
  const options = { env: { HOME, CCUNSEEN_NO_HISTORY: "1" }, cwd };
  const redate = (change) => {
    const saved = JSON.parse(readFileSync(journal, "utf8"));
    change(saved.changes);
    writeFileSync(journal, JSON.stringify(saved));
  };
  let count = 0;
  return {
    ...{ journal, folder, settings: join(folder, "settings.json") },
    cli: (...args) => cli(args, options),
    json: (...args) => json(args, options),
    /** `make` gets the options of `growing` and `conversation`. */
    work(day, make, more = {}) {
      const name = `s${count++}_`;
      const records = make({ name, from: day * DAY + 60 + count, sessionId: name, ...more });
      writeFiles(folder, [[`projects/p/${name}.jsonl`, jsonl(records)]]);
    },
    /** A recorded twin's session, moved to that day. */
    play(day, twin) {
      const files = recordedFiles(`twins/${twin}`).filter(([path]) => path.startsWith("projects"));
      const [TEXT, NUMBER] = [/(?<="timestamp":")[^"]+/g, /(?<="(?:startTime|\w+AtMs)":)\d+/g];
      const shift =
        T0 + day * DAY * 1000 + 60_000 - Math.min(...files.flatMap(([, text]) => `${text}`.match(NUMBER) ?? []));
      const moved = (text) =>
        `${text}`
          .replace(TEXT, (time) => new Date(Date.parse(time) + shift).toISOString())
          .replace(NUMBER, (ms) => `${Number(ms) + shift}`);
      writeFiles(
        folder,
        files.map(([path, text]) => [path, moved(text)]),
      );
    },
    async apply(day, ...changes) {
      const args = changes.flatMap((each) => (/^[a-z-]+=/.test(each) ? ["--try", each] : each));
      expect((await json(["apply", ...args, "--yes"], options)).isWritten).toBe(true);
      redate((all) => Object.assign(all.at(-1), { time: at(day * DAY) }));
    },
    async undo(day) {
      await cli(["undo", "--yes"], options);
      redate((all) =>
        Object.assign(
          all.findLast(({ state }) => state === "undone"),
          { undoneAt: at(day * DAY) },
        ),
      );
    },
  };
}
