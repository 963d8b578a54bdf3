import { parseArgs } from "node:util";
import { STATUS_PARTS, type StatusPart } from "../render/status-line.js";
import { type Environment, withHome } from "../sources/locations.js";
import { UserError } from "../util/errors.js";

export const STATUS_HELP = `Usage: ccunseen statusline [options]

One line for Claude Code's status line, from the session data on stdin:

  $4.12 · 11% unseen · 310k: $0.16 a step · cache until 14:32, then $3.10

Options:
  --show <parts>         some of ${STATUS_PARTS.join(",")}, in your order
  --width <columns>      default: by COLUMNS
  -f, --format <format>  line or json
  --prices <file>        add to or override the price table
  --timezone <zone>      for the cache's time; default: this machine's
  -h, --help             display help for command

Add this to ~/.claude/settings.json:

  "statusLine": {
    "type": "command",
    "command": "ccunseen statusline",
    "refreshInterval": 5
  }

Without refreshInterval, the line stands still while a background agent works.
In a script of your own:

  input=$(cat)
  echo "my text $(printf %s "$input" | ccunseen statusline --show unseen,cache)"
`;

export interface StatusFlags {
  help?: boolean | undefined;
  show?: StatusPart[] | undefined;
  width?: number | undefined;
  json?: boolean | undefined;
  prices?: string | undefined;
  timezone?: string | undefined;
}

export function statusFlagsOf(args: string[], env: Environment): StatusFlags {
  if (args.length === 0) return {};
  const text = { type: "string" } as const;
  const options = { show: text, width: text, format: { ...text, short: "f" }, prices: text, timezone: text };
  const { values } = parseArgs({ args, options: { ...options, help: { type: "boolean", short: "h" } } });
  const { help, width, prices, timezone } = values;
  // PowerShell hands `a,b` on as `a b`.
  const show = values.show
    ?.toLowerCase()
    .trim()
    .split(/[\s,]+/);
  const format = values.format?.toLowerCase() ?? "line";
  const isPart = (name: string): name is StatusPart => STATUS_PARTS.some((part) => part === name);
  if (show && !show.every(isPart)) throw new UserError(`--show takes some of ${STATUS_PARTS.join(",")}.`);
  if (width !== undefined && !/^[1-9]\d*$/.test(width)) throw new UserError("--width takes a whole number from 1.");
  if (format !== "line" && format !== "json") throw new UserError("--format takes line or json.");
  return {
    help,
    show,
    width: width === undefined ? undefined : Number(width),
    json: format === "json",
    prices: prices && withHome(prices, env),
    timezone,
  };
}
