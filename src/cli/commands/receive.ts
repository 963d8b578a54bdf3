import { type Reception, startReception } from "../../api/receive.js";
import { telemetrySettings } from "../../otlp/client-settings.js";
import { addressOf } from "../../otlp/listener.js";
import { inert } from "../../render/safe-text.js";
import { renderTerminal } from "../../render/terminal.js";
import { liveView, settingsToPaste } from "../../render/views/receiver.js";
import { plural } from "../../report/format.js";
import type { ReadingFlags } from "../flags.js";
import { catchSignals, EXIT, type Host, type Output, say, screenOf } from "../host.js";
import { formatOf, present } from "../output/present.js";
import { ReceiverLog, withTime } from "../output/receiver-log.js";
import { checkWritable, refuseToOverwrite } from "../output/write.js";
import { analysisPresentation, needsOf } from "./analyze.js";

export interface ReceiveFlags extends ReadingFlags {
  host: string;
  httpPort: number;
  grpcPort: number;
  store?: string;
  token?: string;
  retention?: string;
}

const FRAME_MS = 1000;
const PLAIN_LINE_MS = 30_000;
/** Drawing may take this fraction of the time, however large the store grows. */
const DRAWING_SHARE = 0.05;

export async function receiveCommand(host: Host, flags: ReceiveFlags): Promise<number> {
  checkWritable(flags.output, host.cwd());
  const token = flags.token ?? host.env.CCUNSEEN_TOKEN;
  // Any other format needs stdout to itself.
  const screen = new Screen(formatOf(flags) === "table" || flags.output ? host.stdout : host.stderr);
  const log = new ReceiverLog((line) => {
    screen.clear();
    say(host, line);
  });
  let onSignal = (): void => {};
  const signalled = new Promise<void>((resolve) => {
    onSignal = resolve;
  });
  // Log rotation and a closed login both send SIGHUP.
  const release = catchSignals(host, ["SIGINT", "SIGTERM", "SIGHUP"], (signal) => {
    if (signal !== "SIGHUP") onSignal();
    else log.note("SIGHUP ignored: there is nothing to reload. SIGINT or SIGTERM stops the receiver.");
  });
  let reception: Reception | undefined;
  try {
    reception = await startReception({
      ...flags,
      ...{ token, keepAttributes: flags.keepAttribute, cwd: host.cwd(), env: host.env },
      onDeleted(count, before) {
        log.note(`Deleted ${plural(count, "event")} from before ${before.replace(/\.\d+/, "")}, as --retention says.`);
      },
      onProblem: (message) => log.problem(message),
      onRefusal: (reason, message) => log.refusal(reason, message),
    });
    if (flags.output) refuseToOverwrite(flags.output, host.cwd(), [reception.store]);
    screen.stream.write(banner(reception, Boolean(token)));
    const stopWatching = watch(reception, screen, host);
    await signalled;
    stopWatching();
    await reception.close();
    log.close();
    screen.clear();
    await present(host, flags, analysisPresentation(reception.analysis(needsOf(flags).depth)));
    return EXIT.done;
  } finally {
    await reception?.close();
    release();
  }
}

function banner({ host, httpPort, grpcPort, store, retention }: Reception, hasToken: boolean): string {
  const reachableAt = host === "0.0.0.0" || host === "::" ? "THIS_HOST" : host;
  const settings = telemetrySettings(`http://${addressOf(reachableAt, httpPort)}`);
  // The token itself stays out of logs.
  if (hasToken) settings.OTEL_EXPORTER_OTLP_HEADERS = "Authorization=Bearer $CCUNSEEN_TOKEN";
  return [
    `Listening on http://${addressOf(host, httpPort)} (OTLP/HTTP) and ${addressOf(host, grpcPort ?? 0)} (OTLP/gRPC)`,
    `Store: ${inert(store)}`,
    retention
      ? `Retention: ${retention}. Older events are deleted at the start and every hour.`
      : "Retention: all events are kept.",
    "\nStart Claude Code with these settings.\n",
    settingsToPaste(settings),
    "\nCtrl-C stops the receiver and prints the report.\n\n",
  ].join("\n");
}

/** A live table in a terminal; elsewhere, a line when something has arrived. Returns the function that ends it. */
function watch(reception: Reception, screen: Screen, host: Host): () => void {
  const { stream } = screen;
  const isLive = stream.isTTY === true && host.env.TERM !== "dumb";
  let shownEvents = 0;
  let timer: NodeJS.Timeout;
  const tick = (): void => {
    const [started, events] = [Date.now(), reception.eventsStored()];
    const status = events === 0 ? "Waiting for events." : withTime(`${plural(events, "event")} stored`);
    try {
      if (isLive && (events !== shownEvents || screen.isClear)) {
        screen.draw(
          renderTerminal(liveView(reception.report(), status, stream.rows ?? 24), screenOf(stream, host.env)),
        );
      } else if (events !== shownEvents) stream.write(`${status}\n`);
      shownEvents = events;
    } catch {
      // A store that cannot be read now is reported by the write that fails on it.
    }
    timer = setTimeout(
      tick,
      Math.max(isLive || events === 0 ? FRAME_MS : PLAIN_LINE_MS, (Date.now() - started) / DRAWING_SHARE),
    );
  };
  tick();
  return () => clearTimeout(timer);
}

/** The last lines of a terminal, redrawn in place. */
class Screen {
  private lines = 0;

  constructor(readonly stream: Output) {}

  get isClear(): boolean {
    return this.lines === 0;
  }

  draw(text: string): void {
    this.clear();
    this.stream.write(text);
    this.lines = text.split("\n").length - 1;
  }

  clear(): void {
    if (this.lines > 0) this.stream.write(`\r\x1b[${this.lines}A\x1b[J`);
    this.lines = 0;
  }
}
