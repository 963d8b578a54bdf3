/** What both transports do with a request: the guards, the decoding, and the hand-over to storage. */
import { createHash, timingSafeEqual } from "node:crypto";
import { isIPv4 } from "node:net";
import { gunzipSync } from "node:zlib";
import type { TelemetryEvent } from "../facts/events.js";
import { asObject, type Json } from "../facts/values.js";
import { REFUSAL_REASONS, type ReceiverHealth, type RefusalReason } from "../report/receiver.js";
import { errorCode, errorText } from "../util/errors.js";
import { hasSafeShape } from "../util/json-shape.js";
import { MAX_JSON_DEPTH, MIB } from "../util/limits.js";
import { detached } from "../util/strings.js";
import { CompactJson } from "./compact-json.js";
import { EventExtractor } from "./events.js";
import { decodeLogsRequest } from "./protobuf.js";

export interface Limits {
  /** After decompression. */
  requestBytes: number;
  /** Of all requests in flight together. */
  bufferedBytes: number;
  inFlight: number;
  /** For a whole request to arrive. */
  timeoutMs: number;
}

export const LIMITS: Limits = { requestBytes: 16 * MIB, bufferedBytes: 64 * MIB, inFlight: 128, timeoutMs: 20_000 };

export interface IntakeOptions {
  host: string;
  token?: string | undefined;
  keepAttributes?: string[] | undefined;
  limits?: Partial<Limits>;
  /** Must have stored the events when it is done. If it fails, the client is told to retry. */
  store(events: TelemetryEvent[]): void | Promise<void>;
  /** Rejects if `store` would fail now. */
  checkStore?(): Promise<void>;
  eventsStored?(): number;
  onRefusal?(refusal: Refusal): void;
  /** Told of faults that refuse no request. */
  onProblem?: ((message: string) => void) | undefined;
}

/** Its message goes to the sender and to our log, so it never quotes the request. */
export class Refusal extends Error {
  constructor(
    readonly reason: RefusalReason,
    message: string,
  ) {
    super(message);
  }
}

export interface Sender {
  origin: unknown;
  host: string | undefined;
  authorization: string | undefined;
}

export function isLoopback(host: string): boolean {
  const name = host.toLowerCase();
  return name === "localhost" || name === "::1" || name === "[::1]" || (isIPv4(name) && name.startsWith("127."));
}

export class Intake {
  readonly limits: Limits;
  private readonly extractor: EventExtractor;
  private readonly compact: CompactJson;
  private inFlight = 0;
  private readonly counters: ReceiverHealth = {
    status: "ok",
    startedAt: new Date().toISOString(),
    batchesAccepted: 0,
    eventsStored: 0,
    recordsRejected: 0,
    lastAcceptedAt: null,
    refused: Object.fromEntries(REFUSAL_REASONS.map((reason) => [reason, 0])) as ReceiverHealth["refused"],
  };

  constructor(private readonly options: IntakeOptions) {
    this.limits = { ...LIMITS, ...options.limits };
    this.extractor = new EventExtractor(
      options.keepAttributes ?? [],
      (text) => (text && detached(text)) as typeof text,
    );
    this.compact = new CompactJson(this.extractor);
  }

  health(): ReceiverHealth {
    return { ...structuredClone(this.counters), eventsStored: this.options.eventsStored?.() ?? 0 };
  }

  /** The cause goes only to our log, since anyone can ask. */
  async isReady(): Promise<boolean> {
    try {
      await this.options.checkStore?.();
      return true;
    } catch (error) {
      this.warn(`Not ready: the store cannot be written (${errorText(error)}).`);
      return false;
    }
  }

  warn(message: string): void {
    this.options.onProblem?.(message);
  }

  /** A web page can post to a local port, directly or by rebinding its own name to 127.0.0.1. */
  refuseBrowsers({ origin, host }: Sender): void {
    if (origin !== undefined)
      throw new Refusal("forbidden", "Requests from web pages (with an Origin header) are refused.");
    if (isLoopback(this.options.host) && !isLoopback((host ?? "").replace(/:\d+$/, ""))) {
      throw new Refusal("forbidden", "The Host header must be localhost or a loopback address.");
    }
  }

  /** Returns the function that gives the request's place back. */
  admit(sender: Sender): () => void {
    this.refuseBrowsers(sender);
    const { token } = this.options;
    if (
      token &&
      !timingSafeEqual(digest(/^Bearer +(.*)$/i.exec(sender.authorization ?? "")?.[1] ?? ""), digest(token))
    ) {
      throw new Refusal("unauthenticated", "Send the receiver's token as 'Authorization: Bearer TOKEN'.");
    }
    if (this.inFlight >= this.limits.inFlight) throw new Refusal("busy", "Too many requests at once. Retry shortly.");
    this.inFlight++;
    let released = false;
    return () => {
      if (!released) this.inFlight--;
      released = true;
    };
  }

  tooLarge(): Refusal {
    return new Refusal(
      "too-large",
      `A request may hold ${this.limits.requestBytes / MIB} MiB at most. Send smaller batches.`,
    );
  }

  tooSlow(): Refusal {
    return new Refusal("timeout", "The request took too long to arrive.");
  }

  gunzip(body: Buffer): Buffer {
    try {
      return gunzipSync(body, { maxOutputLength: this.limits.requestBytes });
    } catch (error) {
      throw errorCode(error) === "ERR_BUFFER_TOO_LARGE"
        ? this.tooLarge()
        : new Refusal("invalid", "The body is not valid gzip.");
    }
  }

  async unzstd(body: Buffer): Promise<Buffer> {
    const plain = await (await import("./zstd.js")).unzstd(body, this.limits.requestBytes);
    if (plain === "too-large") throw this.tooLarge();
    if (plain === "invalid") throw new Refusal("invalid", "The body is not valid zstd.");
    return plain;
  }

  /** Stores a logs request, and returns the `ExportLogsServiceResponse`. */
  async takeLogs(body: Buffer, encoding: "json" | "protobuf"): Promise<Json> {
    const events: TelemetryEvent[] = [];
    const { rejected, badValues } =
      (encoding === "json" && this.compact.extract(body, 0, body.length, events)) ||
      this.extractor.extract(decode(body, encoding), events);
    try {
      await this.options.store(events);
    } catch (error) {
      throw new Refusal("store-failed", `The events could not be stored (${errorText(error)}). Retry later.`);
    }
    this.counters.batchesAccepted++;
    this.counters.recordsRejected += rejected;
    this.counters.lastAcceptedAt = new Date().toISOString();
    if (rejected + badValues === 0) return {};
    const errorMessage = `${rejected} records were malformed or had neither token counts nor a cost; ${badValues} were kept with an unusable value left out.`;
    this.warn("Some records were malformed, or had unusable token counts or costs.");
    return { partialSuccess: { rejectedLogRecords: `${rejected}`, errorMessage } };
  }

  /** Whatever went wrong, as something that can be answered. Call it once for each request: it counts. */
  refusalFor(error: unknown): Refusal {
    const refusal = error instanceof Refusal ? error : new Refusal("invalid", "The request could not be read.");
    this.counters.refused[refusal.reason]++;
    this.options.onRefusal?.(refusal);
    return refusal;
  }
}

/** Equal lengths, which a comparison in constant time needs. */
function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function decode(body: Buffer, encoding: "json" | "protobuf"): Json {
  if (encoding === "json" && !hasSafeShape(body, 0, body.length)) {
    throw new Refusal(
      "invalid",
      `The JSON is nested over ${MAX_JSON_DEPTH} levels deep, or has over a million values.`,
    );
  }
  let request: Json | null = null;
  try {
    request = encoding === "json" ? asObject(JSON.parse(body.toString() || "{}")) : decodeLogsRequest(body);
  } catch {
    // The parser's message would quote the body.
  }
  if (request && Array.isArray(request.resourceLogs ?? [])) return request;
  throw new Refusal("invalid", `The body is not an OTLP logs request in ${encoding === "json" ? "JSON" : "protobuf"}.`);
}
