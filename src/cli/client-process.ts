import { constants } from "node:os";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import type { Environment } from "../sources/locations.js";
import { errorCode, fileProblem, UserError } from "../util/errors.js";
import type { Host } from "./host.js";

const PASSED_ON: NodeJS.Signals[] =
  process.platform === "win32" ? ["SIGINT", "SIGTERM"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];
/** A terminal sends these to the client itself, and a second Ctrl-C means "quit" to it. */
const FROM_KEYBOARD = ["SIGINT", "SIGQUIT"];

/** Until the function that it returns is called, the signals that would end us go to `listener`. */
export function catchSignals(host: Host, listener: (signal: NodeJS.Signals) => void = () => {}): () => void {
  const listeners = PASSED_ON.map((signal) => [signal, (): void => listener(signal)] as const);
  for (const [signal, each] of listeners) host.on(signal, each);
  return () => {
    for (const [signal, each] of listeners) host.off(signal, each);
  };
}

/** Runs the client with our terminal, and returns its exit status as a shell would. */
export async function runClient(host: Host, [program = "", ...args]: string[], env: Environment): Promise<number> {
  const inTerminal = host.stderr.isTTY || host.stdout.isTTY || isatty(0);
  let release = (): void => {};
  try {
    const child = spawn(program, args, { stdio: "inherit", env, cwd: host.cwd() });
    release = catchSignals(host, (signal) => {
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
