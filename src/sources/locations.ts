import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, sep } from "node:path";

export type Environment = Record<string, string | undefined>;

export interface Locations {
  /** The first is the one that the client uses now. */
  claudeFolders: string[];
  defaultStore: string;
  historyFile: string;
  journalFile: string;
  cacheFolder: string;
  /** An administrator's settings, which win over the user's. */
  managedSettings: string;
}

const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export function homeOf(env: Environment, platform: string = process.platform): string {
  return (platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
}

/** A shell leaves `~` as it is inside quotes and after `=`. */
export function withHome(path: string, env: Environment): string {
  return path.replace(/^~(?=$|[/\\])/, () => homeOf(env));
}

/** The reverse, with `/` after the `~`, so that it holds for another user name or another system. */
export function fromHome(path: string, env: Environment): string {
  const home = join(homeOf(env), sep);
  return path.startsWith(home) ? `~/${path.slice(home.length).replaceAll(sep, "/")}` : path;
}

/** The XDG specification has a relative value ignored. It would put our files in each working folder. */
function folderIn(env: Environment, variable: string): string | undefined {
  const folder = withHome(env[variable] ?? "", env);
  return isAbsolute(folder) ? folder : undefined;
}

export function isHistoryOff({ CCUNSEEN_NO_HISTORY: value = "" }: Environment): boolean {
  return !/^(?:|0|false|no|off)$/i.test(value.trim());
}

/** Other tools take a list with commas in `CLAUDE_CONFIG_DIR`. Some early clients wrote to `~/.config/claude`. */
function claudeFoldersOf(env: Environment, home: string): string[] {
  const given = env.CLAUDE_CONFIG_DIR ?? "";
  const listed = (existsSync(given) ? [given] : given.split(",").map((each) => each.trim())).filter(Boolean);
  if (listed.length > 0) return listed.map((folder) => withHome(folder, env));
  return [
    join(home, ".claude"),
    ...[join(folderIn(env, "XDG_CONFIG_HOME") ?? join(home, ".config"), "claude")].filter(existsSync),
  ];
}

export function locationsFor(env: Environment, platform: string = process.platform): Locations {
  const home = homeOf(env, platform);
  const local = env.LOCALAPPDATA || join(home, "AppData", "Local");
  const own = (xdg: string | undefined, linux: string, mac: string, windows: string): string => {
    if (xdg) return join(xdg, "ccunseen");
    if (platform === "win32") return join(local, "ccunseen", windows);
    return join(home, platform === "darwin" ? mac : linux, "ccunseen");
  };
  const data = own(folderIn(env, "XDG_DATA_HOME"), ".local/share", "Library/Application Support", "Data");
  return {
    claudeFolders: claudeFoldersOf(env, home),
    defaultStore: join(data, "events.db"),
    historyFile: join(data, "history.db"),
    journalFile: join(data, "changes.json"),
    managedSettings: join(MANAGED_FOLDERS[platform] ?? "/etc/claude-code", "managed-settings.json"),
    cacheFolder: own(folderIn(env, "XDG_CACHE_HOME"), ".cache", "Library/Caches", "Cache"),
  };
}
