import { CommanderError } from "commander";
import { inert } from "../render/safe-text.js";
import { errorText, UserError } from "../util/errors.js";
import { addExamples, refuseMistypedCommand } from "./help.js";
import { EXIT, type Host, say } from "./host.js";
import { buildProgram } from "./program.js";

/** Runs the CLI and returns its exit status. `only` makes it that one command, for the `analyze` bin. */
export async function main(host: Host, only?: "analyze"): Promise<number> {
  // A failed write is handled where it is made; unheard, it would also crash the process.
  for (const stream of [host.stdout, host.stderr]) stream.on("error", () => {});
  let status: number = EXIT.done;
  try {
    const program = buildProgram(host, only, (result) => {
      status = result;
    });
    const args = host.argv.slice(2);
    addExamples(program);
    refuseMistypedCommand(program, args, host.cwd());
    await program.parseAsync(args, { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.failed;
    if (error instanceof UserError) {
      say(host, `error: ${error.problem}`);
      for (const choice of error.choices) host.stderr.write(`  ${inert(choice)}\n`);
    } else if (host.env.CCUNSEEN_DEBUG) host.stderr.write(`${(error as Error).stack}\n`);
    else say(host, `error: ccunseen failed: ${errorText(error)}. This is a bug; CCUNSEEN_DEBUG=1 shows where.`);
    return EXIT.failed;
  }
}
