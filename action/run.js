import { runAction } from "../dist/bundle/action.js";

process.exitCode = await runAction(process);
