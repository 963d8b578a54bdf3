import { constants } from "node:os";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import type { Environment } from "../../sources/locations.js";
import { errorCode, fileProblem, UserError } from "../../util/errors.js";
import { catchSignals, type Host } from "../host.js";
import { programFor } from "./batch-file.js";

export const PASSED_ON: NodeJS.Signals[] =
  process.platform === "win32" ? ["SIGINT", "SIGTERM"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];
/** A terminal sends these to the client itself, and a second Ctrl-C means "quit" to it. */
const FROM_KEYBOARD = ["SIGINT", "SIGQUIT"];

/** Runs the client with our terminal, and returns its exit status as a shell would. */
export async function runClient(host: Host, [program = "", ...args]: string[], env: Environment): Promise<number> {
  const inTerminal = host.stderr.isTTY || host.stdout.isTTY || isatty(0);
  let release = (): void => {};
  try {
    const child = spawn(programFor(program, args, host.env), args, { stdio: "inherit", env, cwd: host.cwd() });
    release = catchSignals(host, PASSED_ON, (signal) => {
      if (!inTerminal || !FROM_KEYBOARD.includes(signal)) child.kill(signal);
    });
    return await new Promise<number>((resolve, reject) => {
      child
        .on("error", reject)
        .on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    });
  } catch (error) {
    throw new UserError(
      `cannot start ${program}: ${errorCode(error) === "ENOENT" ? "command not found. Install it, or give its full path." : fileProblem(error)}`,
    );
  } finally {
    release();
  }
}
