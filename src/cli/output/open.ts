import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import open from "open";
import { errorText, fileProblem, UserError } from "../../util/errors.js";
import type { OutputFlags } from "../flags.js";
import { type Host, say } from "../host.js";
import { fileOf, type Presentation, present } from "./present.js";

/** Without `--output`, the page goes into a temporary folder that only its owner can read. */
export async function presentAndOpen(host: Host, flags: OutputFlags, page: Presentation): Promise<void> {
  const output = fileOf(flags) ?? join(privateFolder(), "report.html");
  await present(host, { ...flags, output }, page);
  const path = resolve(host.cwd(), output);
  // A machine without a desktop opens nothing, and does not always say so.
  say(host, `The page is in ${path}`);
  await open(path).catch((error: unknown) =>
    say(host, `warning: no browser started (${errorText(error)}). Open the file yourself.`),
  );
}

function privateFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "ccunseen-"));
  } catch (error) {
    throw new UserError(`cannot write to ${tmpdir()}: ${fileProblem(error)} Or name a file with --output.`);
  }
}
