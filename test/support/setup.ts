import fc from "fast-check";
import { afterAll } from "vitest";
import { cleanUp } from "./cli.js";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_261_225), numRuns: 60 });
process.env.CCUNSEEN_CHECK = "1";
afterAll(cleanUp);
