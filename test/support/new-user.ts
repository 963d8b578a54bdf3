import { join } from "node:path";
import { expect } from "vitest";
import { scratch } from "./cli.js";
import { shell } from "./pipelines.js";

/** With the user's npm settings, which say where the registry is, but with another home and another global folder. */
export function newUser(path = process.env.PATH) {
  const HOME = scratch();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(?:npm_(?!config)|npm_.*prefix$|XDG_|GITHUB_)/.test(name),
  );
  // npm puts our own build tools on the path of a script, and a user has none of them.
  const folders = path.split(":").filter((folder) => !folder.endsWith("node_modules/.bin"));
  return {
    ...Object.fromEntries(inherited),
    ...{ npm_config_prefer_offline: "true" },
    ...{ HOME, CLAUDE_CONFIG_DIR: join(HOME, ".claude"), npm_config_prefix: HOME },
    PATH: [join(HOME, "bin"), ...folders].join(":"),
  };
}

export async function outputOf(script, cwd, env) {
  const { status, stdout, stderr } = await shell(script, { cwd, env });
  expect(status, `${script}\n${stderr}`).toBe(0);
  return stdout;
}
