#!/usr/bin/env node
const [command, ...args] = process.argv.slice(2);
// The status line runs every few seconds, so it has a small bundle of its own.
const done =
  command === "statusline"
    ? require("../dist/bundle/status/statusline.js").statusCommand(process, args)
    : require("../dist/bundle/main.js").main(process);

done.then((status) => {
  process.exitCode = status;
});
