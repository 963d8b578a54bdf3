import { errorText, UserError } from "../util/errors.js";
import { EXIT, type Host, say } from "./host.js";

/** Runs the CLI and returns its exit status. `only` makes it that one command, for the `analyze` bin. */
export async function main(host: Host, only?: "analyze"): Promise<number> {
  // A failed write is handled where it is made; unheard, it would also crash the process.
  host.stdout.on("error", () => {});
  const args = host.argv.slice(2);
  // It runs every few seconds, and loading the parser of flags would add a third to its time.
  if (!only && args.join(" ") === "statusline") return (await import("./statusline.js")).statusCommand(host, {});
  host.stderr.on("error", () => {});
  try {
    return await (await import("./program.js")).runProgram(host, args, only);
  } catch (error) {
    if (error instanceof UserError) say(host, `error: ${error.message}`);
    else if (host.env.CCUNSEEN_DEBUG) host.stderr.write(`${(error as Error).stack}\n`);
    else say(host, `error: ccunseen failed: ${errorText(error)}. This is a bug; CCUNSEEN_DEBUG=1 shows where.`);
    return EXIT.failed;
  }
}
