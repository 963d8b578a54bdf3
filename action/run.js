import { runAction } from "../dist/cli/action/main.js";

process.exitCode = await runAction(process);
