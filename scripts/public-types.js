// Copies the library's types to dist/types/. The types of all other files would take up a tenth of an install.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

rmSync("dist/types", { recursive: true, force: true });
const files = new Set(["index.d.ts"]);
for (const file of files) {
  cpSync(join("dist", file), join("dist/types", file));
  for (const [, id] of readFileSync(join("dist", file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
    if (!id.startsWith(".")) throw new Error(`The public type file ${file} imports ${id}, which users do not have.`);
    files.add(join(dirname(file), id.replace(/\.js$/, ".d.ts")));
  }
}
