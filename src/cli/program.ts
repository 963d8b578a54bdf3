import { Command } from "commander";
import { RELEASE } from "../claude/client-version.js";
import { inert } from "../render/safe-text.js";
import { EVERYTHING } from "../report/why-command.js";
import { packageVersion } from "../util/package-version.js";
import type { AnalyzeFlags } from "./commands/analyze.js";
import type { ChangeFlags } from "./commands/apply.js";
import type { CiFlags } from "./commands/ci.js";
import type { CompareFlags } from "./commands/compare.js";
import type { ContextFlags } from "./commands/context.js";
import type { EstimateFlags } from "./commands/estimate.js";
import type { ExportFlags } from "./commands/export.js";
import type { HistoryFlags } from "./commands/history.js";
import type { PlanFlags } from "./commands/plan.js";
import type { ReceiveFlags } from "./commands/receive.js";
import type { RunFlags } from "./commands/run.js";
import type { WhyFlags } from "./commands/why.js";
import {
  choiceOf,
  collect,
  expandHome,
  FORMATS,
  once,
  wholeNumber,
  withAssumptions,
  withChangeFlags,
  withClickHouse,
  withGrouping,
  withHistoryFlags,
  withKeepAttribute,
  withOutputFlags,
  withPlanFlags,
  withReadingFlags,
  withReportFlags,
  withSelectionFlags,
} from "./flags.js";
import type { Host } from "./host.js";
import { STATUS_HELP } from "./status-flags.js";

const PATHS = "files, folders, globs or -; default: the Claude folder";

/** Each command's code is loaded when it runs. `finish` gets its exit status. */
export function buildProgram(host: Host, only: "analyze" | undefined, finish: (status: number) => void): Command {
  const program = new Command(only ?? "ccunseen")
    .version(packageVersion())
    .exitOverride()
    .enablePositionalOptions()
    .hook("preAction", (_, command) => expandHome(command, host.env))
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError("See --help.")
    .configureOutput({
      writeOut: (text) => host.stdout.write(text),
      writeErr: (text) => host.stderr.write(text),
      outputError: (text, write) => write(`${inert(text.trim())}\n`),
    });

  withReadingFlags(only ? program : program.command("analyze", { isDefault: true }), [...FORMATS, "pprof"])
    .description("cost by cause and by source, summary share and the plan")
    .summary("cost by cause and by source, and the plan (the default)")
    .argument("[paths...]", PATHS)
    .option("--open", "open the report as a page in your browser")
    .option("--brief", "JSON of the totals, the plan and the top rows, for an agent")
    .action(async (paths: string[], flags: AnalyzeFlags) =>
      finish(await (await import("./commands/analyze.js")).analyzeCommand(host, paths, flags)),
    );
  if (only) return program;

  program.description("Shows where Claude Code's money and context went.");

  withClickHouse(withPlanFlags(withReportFlags(program.command("plan"))))
    .description("which settings would have cost less, by a replay of your sessions")
    .argument("[paths...]", PATHS)
    .action(async (paths: string[], flags: PlanFlags) =>
      finish(await (await import("./commands/plan.js")).planCommand(host, paths, flags)),
    );

  withPlanFlags(withChangeFlags(program.command("apply")))
    .description("put the plan into Claude Code's settings.json")
    .argument("[paths...]", PATHS)
    .option("--rules", "instead, keep a block of rules in this folder's CLAUDE.md")
    .option("--prices <file>", "add to or override the price table", once)
    .action(async (paths: string[], flags: ChangeFlags) =>
      finish(await (await import("./commands/apply.js")).applyCommand(host, paths, flags)),
    );

  withChangeFlags(program.command("undo"))
    .description("take back the latest apply")
    .action(async (flags: ChangeFlags) => finish(await (await import("./commands/apply.js")).undoCommand(host, flags)));

  withAssumptions(withSelectionFlags(program.command("savings")))
    .description("what each change has saved since, and what got worse")
    .argument("[paths...]", PATHS)
    .option("--prices <file>", "add to or override the price table", once)
    .addOption(choiceOf("-f, --format <format>", "default: table", ["table", "json"]))
    .action(async (paths: string[], flags: PlanFlags) =>
      finish(await (await import("./commands/savings.js")).savingsCommand(host, paths, flags)),
    );

  // It has no --output, so that an agent that may run it can write no file.
  withSelectionFlags(program.command("why"))
    .description("what made a session, day, tool, file or skill cost so much")
    .argument("[target]", "one of those, or a program or folder", EVERYTHING)
    .argument("[paths...]", PATHS)
    .addOption(choiceOf("-f, --format <format>", "default: table", ["table", "json", "markdown"]))
    .option("--all", "list everything, not only the costliest")
    .option("--redact", "hide titles, paths, projects, branches and commands")
    .option("--with-text", "show commands' arguments, and prompts in JSON too")
    .option("--prices <file>", "add to or override the price table", once)
    .action(async (target: string, paths: string[], flags: WhyFlags) =>
      finish(await (await import("./commands/why.js")).whyCommand(host, target, paths, flags)),
    );

  withSelectionFlags(withReportFlags(program.command("context")))
    .description("what filled the context, and what it cost")
    .argument("[paths...]", "files, folders, globs or -; default: the latest session")
    .option("--overview", "all sessions together, on a screen or two")
    .option("--rules", "print lines for CLAUDE.md that address the findings")
    .option("--with-text", "show commands' arguments, and prompts in files too")
    .action(async (paths: string[], flags: ContextFlags) =>
      finish(await (await import("./commands/context.js")).contextCommand(host, paths, flags)),
    );

  withKeepAttribute(withGrouping(withReportFlags(program.command("receive"))))
    .description("receive Claude Code's telemetry into a private store")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--http-port <port>", "for OTLP/HTTP; 0 takes a free one", wholeNumber(0, 65_535), 4318)
    .option("--grpc-port <port>", "for OTLP/gRPC; 0 takes a free one", wholeNumber(0, 65_535), 4317)
    .option("--store <file>", "default: events.db in your data folder")
    .option("--token <token>", "required of senders; or set CCUNSEEN_TOKEN")
    .option("--retention <age>", "delete events older than this, such as 90d or 6mo")
    .option("--timezone <zone>", "for days and times; default: this machine's")
    .action(async (flags: ReceiveFlags) =>
      finish(await (await import("./commands/receive.js")).receiveCommand(host, flags)),
    );

  withKeepAttribute(withGrouping(withReportFlags(program.command("run"))))
    .description("start Claude Code, and report its exact cost when it exits")
    .usage("[options] -- claude [args...]")
    .argument("<command...>", "the client and its arguments")
    .option("--store <file>", "also keep the events in this store")
    .option("--timezone <zone>", "for days and times; default: this machine's")
    .option("--no-discover", "do not look for the session's transcripts")
    .option("--no-cache", "neither read nor write the cache")
    .passThroughOptions()
    .action(async (command: string[], flags: RunFlags) =>
      finish(await (await import("./commands/run.js")).runCommand(host, command, flags)),
    );

  withReadingFlags(program.command("ci"))
    .description("hold cost to budgets: exit 0 within, 1 over, 2 if not judged")
    .argument("[paths...]", PATHS)
    .option("--max-summary-share <share>", "such as 10%", once)
    .option("--max-hidden-share <share>", "the same for unseen spend", once)
    .option("--max-cost <usd>", "such as 5 or '$5'", once)
    .option("--max-context <tokens>", "the largest prompt, such as 150k", once)
    .option("--per-session", "hold each session to these, not the total")
    .option("--accept-floors", "judge a cost that is a floor by what is known")
    .option("--baseline <report>", "a report that analyze saved as JSON", once)
    .option("--max-increase <share>", "of cost over the baseline, such as 20%", once)
    .option("--config <file>", "default: ccunseen.config.json", once)
    .option("--junit <file>", "also write the verdict as JUnit XML")
    .action(async (paths: string[], flags: CiFlags) =>
      finish(await (await import("./commands/ci.js")).ciCommand(host, paths, flags)),
    );

  withReadingFlags(program.command("compare"))
    .description("did a change of setting, model or version help?")
    .usage("[options] <before> <after> | --at <day>")
    .argument("[before]", "a period FROM..TO, any input, or a saved report")
    .argument("[after]", "the same")
    .option("--at <day>", "compare equal periods before and from this day or time", once)
    .option("--input <path>", "take the periods from this; repeatable; default: the Claude folder", collect)
    .action(async (before: string | undefined, after: string | undefined, flags: CompareFlags) =>
      finish(await (await import("./commands/compare.js")).compareCommand(host, [before, after], flags)),
    );

  const history = withHistoryFlags(program.command("history"))
    .description("what is kept of sessions after Claude Code deletes them")
    .action(async (flags: HistoryFlags) =>
      finish(await (await import("./commands/history.js")).historyCommand(host, flags)),
    );
  history
    .command("save")
    .description("bring it up to date, without a report")
    .option("--detach", "do it in the background, for a hook that may not wait")
    .action(async (flags: { detach?: boolean }) =>
      finish(await (await import("./commands/history.js")).saveCommand(host, flags)),
    );
  withHistoryFlags(history.command("forget"))
    .description("remove sessions from it")
    .option("--session <id>", "this session; the id's start is enough", once)
    .option("--before <day>", "those that ended before this day, time or age", once)
    .option("--all", "every session")
    .action(async (flags: HistoryFlags) =>
      finish(await (await import("./commands/history.js")).forgetCommand(host, { ...history.opts(), ...flags })),
    );

  // It reads its own flags, so that the bin can start it without loading this parser.
  program
    .command("statusline")
    .description("one line for Claude Code's status line")
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .configureHelp({ formatHelp: () => STATUS_HELP })
    .action(async (_, { args }: Command) => finish(await (await import("./statusline.js")).statusCommand(host, args)));

  withOutputFlags(program.command("estimate"))
    .description("what progress summaries would cost")
    .option("--model <model>", "an id, or a family for its newest model", "sonnet")
    .option("--context <tokens>", "the agent's context", "140k")
    .option("--minutes <minutes>", "how long each agent is active", "60")
    .option("--agents <count>", "how many agents", "1")
    .addOption(
      choiceOf("--mode <mode>", `fork: before Claude Code ${RELEASE.summariesFromNotes}`, ["fork", "notes"]).default(
        "notes",
      ),
    )
    .action(async (flags: EstimateFlags) =>
      finish(await (await import("./commands/estimate.js")).estimateCommand(host, flags)),
    );

  withSelectionFlags(program.command("export"))
    .description("send the requests to a collector, without personal data")
    .argument("[paths...]", PATHS)
    .option("--endpoint <url>", "default: by the OTEL_EXPORTER_OTLP_* variables")
    .option("--attribute <key=value>", "add this to every record; repeatable", collect)
    .option("--dry-run", "say what would be sent, and send nothing")
    .option("--prices <file>", "add to or override the price table", once)
    .addOption(choiceOf("-f, --format <format>", "of the outcome", ["table", "json"]))
    .action(async (paths: string[], flags: ExportFlags) =>
      finish(await (await import("./commands/export.js")).exportCommand(host, paths, flags)),
    );
  return program;
}
