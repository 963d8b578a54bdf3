#!/usr/bin/env node
const load = require("./load.js");

const { main } = load("main.js");

main(process, "analyze").then((status) => {
  process.exitCode = status;
});
