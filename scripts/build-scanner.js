// Compiles the scanner, and puts it beside each copy of the module that loads it. The tests load that from src/.
import { copyFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";

// The compiler is itself WebAssembly, and V8 would spend longer optimizing it than this one run takes.
setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
const { main } = await import("assemblyscript/asc");

const built = "src/sources/scanner.wasm";
const flags = "-O3 --enable simd --runtime stub --noAssert --use abort=".split(" ");
const { error } = await main(["scanner/scanner.ts", "--outFile", built, ...flags], { stderr: process.stderr });
if (error) throw error;
for (const folder of ["dist/sources", "dist/bundle"]) copyFileSync(built, `${folder}/scanner.wasm`);
