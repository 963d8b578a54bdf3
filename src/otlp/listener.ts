import { isIPv6 } from "node:net";
import { errorCode, errorText, UserError } from "../util/errors.js";

/** One transport, listening. */
export interface Listener {
  port: number;
  /** Finishes the requests in flight, for a few seconds at most. */
  close(): Promise<void>;
}

export const CLOSING_GRACE_MS = 5000;

export function addressOf(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function cannotListen(host: string, port: number, flag: string, error: unknown): UserError {
  const said = `${errorCode(error)} ${errorText(error)}`;
  const start = `cannot listen on ${addressOf(host, port)}`;
  if (said.includes("EADDRINUSE"))
    return new UserError(
      `${start}: the port is already in use. Stop the program that has it, or choose another with ${flag}.`,
    );
  if (said.includes("EACCES"))
    return new UserError(`${start}: permission denied. Choose a port above 1023 with ${flag}.`);
  return new UserError(`${start}: ${errorText(error)}. Check that --host is an address of this machine.`);
}
