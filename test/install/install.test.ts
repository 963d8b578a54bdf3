/** Installs the working tree by the commands in the docs. It needs the npm registry. */
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { recording, scratch } from "../support/cli.js";
import { FIXTURES, ROOT } from "../support/fixtures.js";
import { mockServer } from "../support/mock-server.js";
import { newUser, outputOf } from "../support/new-user.js";
import { commands, documented, example, runAction, shell, textOf } from "../support/pipelines.js";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const RUN = "2.1.312-three-agents";
const SHARE = "Summary share: 10.8%";
const { version } = JSON.parse(textOf("package.json"));
const TARBALL = `ccunseen-${version}.tgz`;
const repository = scratch();
const withUrl = (script) => script.replace("git+URL", `git+${pathToFileURL(repository)}`);

async function freshClone() {
  const folder = scratch();
  await outputOf(`git clone -q "${repository}" .`, folder, newUser());
  return folder;
}

beforeAll(async () => {
  const git = `git --work-tree "${ROOT}" -c user.name=test -c user.email=test@example.com`;
  await outputOf(`git init -q && ${git} add -A && ${git} commit -qm test`, repository, newUser());
});

describe.each([11, 12])("with npm %d", (major) => {
  let path = "";
  beforeAll(async () => {
    const tools = scratch();
    await outputOf(`npm install --prefix . npm@${major}`, tools, newUser());
    const bin = (name) => `exec node "${tools}/node_modules/npm/bin/${name}-cli.js" "$@"`;
    path = `${commands({ npm: bin("npm"), npx: bin("npx") })}:${process.env.PATH}`;
    expect(await outputOf("npm --version", tools, newUser(path))).toMatch(new RegExp(`^${major}\\.`));
  });

  test("a tarball from the git address installs, and reads a log and a released store elsewhere", async () => {
    const [cwd, env] = [scratch(), newUser(path)];
    await outputOf(withUrl(/`(npm pack [^`]*git\+URL)`/.exec(textOf("docs", "install.md"))[1]), cwd, env);
    expect(await outputOf(documented("docs/install.md", "npm install -g"), cwd, env)).toContain(`${version}\n`);
    copyFileSync(join(FIXTURES, "saved", "store-v1.db"), join(cwd, "store-v1.db"));
    expect(await outputOf(`analyze "${recording(RUN, "claude-debug.log")}"`, cwd, env)).toContain(SHARE);
    expect(await outputOf("ccunseen store-v1.db", cwd, env)).toContain(SHARE);
  });

  test("a project gets the command and the typed library from the git address", async () => {
    const [cwd, env] = [scratch({ "package.json": '{ "type": "module" }' }), newUser(path)];
    copyFileSync(recording(RUN, "claude-debug.log"), join(cwd, "claude-debug.log"));
    expect(await outputOf(withUrl(documented("docs/install.md", "--save-dev")), cwd, env)).toContain(SHARE);
    writeFileSync(
      join(cwd, "use.ts"),
      `import { analyze, type Report } from "ccunseen";
       const report: Report = await analyze(["claude-debug.log"]);
       console.log(report.totals.requests);`,
    );
    const compile = `"${ROOT}/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts`;
    expect(await outputOf(`${compile} && node use.js`, cwd, env)).toContain("40");
  });
});

describe("a release", () => {
  let clone = "";
  const pack = (tag) => `bash scripts/pack-release.sh ${tag} https://example.com/org/ccunseen release`;
  const releaseServer = () => mockServer(() => [200, readFileSync(join(clone, "release", TARBALL))]);
  beforeAll(async () => {
    clone = await freshClone();
    await outputOf(`npm ci && ${pack(`v${version}`)}`, clone, newUser());
  });

  test("it has this version's notes and names its repository, and another tag is refused", async () => {
    const notes = readFileSync(join(clone, "release", "notes.md"), "utf8");
    const sections = textOf("CHANGELOG.md").split(/^## /m);
    const own = sections.find((section) => section.startsWith(version));
    expect(notes.trim()).toBe(own.replace(/.*/, "").trim());
    const packed = JSON.parse(await outputOf(`tar -xzOf release/${TARBALL} package/package.json`, clone, newUser()));
    expect(packed.repository.url).toBe("git+https://example.com/org/ccunseen.git");
    expect((await shell(pack("v99.0.0"), { cwd: clone })).stderr).toContain("is not v");
  });

  test("the GitLab job installs its tarball", async () => {
    const lines = parse(example("gitlab-ci.yml"))["claude-review"].before_script;
    const script = lines
      .filter((line) => !line.includes("claude-code"))
      .join("\n")
      .replaceAll("/tmp/", "./");
    const env = { ...newUser(), CCUNSEEN_TARBALL: `${(await releaseServer()).url}/${TARBALL}` };
    expect(await outputOf(`${script}\nccunseen --version`, scratch(), env)).toContain(`${version}\n`);
  });

  test.each([
    ["downloads it at its tag", `v${version}`, releaseServer, 1, false],
    ["compiles if the download fails", `v${version}`, () => mockServer(() => [404, "Not Found"]), 1, true],
    ["compiles at another ref", "main", releaseServer, 0, true],
  ])("the Action %s", async (_, ref, serve, downloads, compiles) => {
    const [path, { url, requests }] = [await freshClone(), await serve()];
    const env = { ...newUser(), GITHUB_SERVER_URL: url, NODE_ENV: "production" };
    const { outputs, log } = await runAction({ paths: recording(RUN), "max-cost": 5 }, { path, ref, env });
    expect(outputs.status, log).toBe("within");
    expect(requests.map(({ url }) => url)).toEqual(
      Array(downloads).fill(`/org/ccunseen/releases/download/v${version}/${TARBALL}`),
    );
    expect(existsSync(join(path, "node_modules", "rolldown"))).toBe(compiles);
  });
});
