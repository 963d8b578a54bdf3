import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";
import type Database from "libsql";
import { errorCode, errorText, UserError } from "../util/errors.js";

export type Connection = Database.Database;

const RETRY_MS = 10;

const open = new Set<Connection>();
const owners = new FinalizationRegistry(disconnect);

/**
 * `path` must be absolute, or `:memory:`: libsql would take a URL for a server.
 * The connection lasts until `owner` is collected, or else until the process ends.
 */
export function connect(path: string, owner?: object): Connection {
  const db = new (loadLibrary())(path);
  open.add(db);
  if (owner) owners.register(owner, db);
  process.off("exit", disconnectAll).on("exit", disconnectAll);
  return db;
}

/** Unless a statement outlives it, libsql closes a connection twice, which can crash (tursodatabase/libsql#2251). */
function disconnect(db: Connection): void {
  if (!open.delete(db)) return;
  db.prepare("SELECT 1");
  db.close();
}

function disconnectAll(): void {
  for (const db of open) disconnect(db);
}

function loadLibrary(): typeof Database {
  try {
    return createRequire(import.meta.url)("libsql");
  } catch (error) {
    throw new UserError(`it needs libsql, ${loadProblem(error, process)}`);
  }
}

export function loadProblem(error: unknown, { platform, arch }: Pick<NodeJS.Process, "platform" | "arch">): string {
  if (platform === "win32" && arch === "arm64")
    return "which has no build for Windows on Arm. Use the x64 build of Node, or WSL.";
  // The build is there, and a library that it links to is not.
  if (platform === "win32" && errorCode(error) === "ERR_DLOPEN_FAILED")
    return "which Windows could not load. It needs Microsoft's Visual C++ runtime: winget install Microsoft.VCRedist.2015+.x64 installs that.";
  return `and no build of it for ${platform} on ${arch} could be loaded (${errorText(error).split("\n", 1)[0]}). Reinstall ccunseen with its optional dependencies.`;
}

export function firstValue(db: Connection, sql: string, parameters: unknown[] = []): unknown {
  return (db.prepare(sql).raw().get(parameters) as unknown[] | undefined)?.[0];
}

export function isCorrupt(error: unknown): boolean {
  return /malformed|not a database/i.test(errorText(error));
}

export function isBusy(error: unknown): boolean {
  return /locked|busy/i.test(errorText(error));
}

/** Tries again while another program holds the lock. This process goes on working meanwhile. */
export async function whenFree<T>(waitMs: number, action: () => T): Promise<T> {
  for (const deadline = Date.now() + waitMs; ; await setTimeout(RETRY_MS * (0.5 + Math.random()))) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}
