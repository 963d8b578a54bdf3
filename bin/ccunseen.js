#!/usr/bin/env node
const load = require("./load.js");

const [command, ...args] = process.argv.slice(2);
// The status line runs every few seconds, so it has a small bundle of its own.
const done =
  command === "statusline" ? load("status/statusline.js").statusCommand(process, args) : load("main.js").main(process);

done.then((status) => {
  process.exitCode = status;
});
