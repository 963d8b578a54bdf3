// A plugin for the bundler. It writes the licence of each package whose code is in the bundle.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;

function sectionOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

export const licences = {
  name: "licences",
  generateBundle(_, files) {
    const ids = Object.values(files).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(ids.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
    const sections = [...new Set([...folders].map(sectionOf))].sort();
    const source = ["The files in this folder hold code of these packages.", ...sections].join(
      `\n\n${"=".repeat(80)}\n`,
    );
    if (sections.length > 0) this.emitFile({ type: "asset", fileName: "LICENCES.txt", source: `${source}\n` });
  },
};
