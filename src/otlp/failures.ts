/** What a collector's refusal means: the reason in words, and whether to send the batch again. */

import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ClientRequest, IncomingMessage } from "node:http";
import { asObject } from "../facts/values.js";
import { errorCode, errorText } from "../util/errors.js";
import { decodeStatus } from "./protobuf.js";

export interface Failure {
  reason: string;
  /** The spec lets a client try again, and the SDK has not. */
  mayPass: boolean;
  /** The pause that the collector asked for. */
  askedMs: number | null;
}

interface Answer {
  status: number;
  retryAfter: string | undefined;
  isProtobuf: boolean;
  body: Buffer;
}

const ANSWERS = "http.client.response.finish";
const LONGEST_REASON = 300;
const LONGEST_BODY = 65_536;
const PASSING_HTTP = [429, 502, 503, 504];
/** CANCELLED, DEADLINE_EXCEEDED, ABORTED, OUT_OF_RANGE, UNAVAILABLE and DATA_LOSS. */
const PASSING_GRPC = [1, 4, 10, 11, 14, 15];
const RESOURCE_EXHAUSTED = 8;
const NO_ACCESS_HTTP = [401, 403];
/** PERMISSION_DENIED and UNAUTHENTICATED. */
const NO_ACCESS_GRPC = [7, 16];
const GIVE_TOKEN = `. Give the collector's token in the environment: OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer TOKEN"`;
const UNTRUSTED = /self.signed cert|unable to (?:verify the first|get (?:local )?issuer) cert/i;

/** The SDK passes on neither the headers nor the bytes of a refusal, so they are taken from Node. */
export function watchAnswers(url: string): { take(): Answer | null; stop(): void } {
  const target = URL.canParse(url) ? new URL(url) : null;
  let last: Answer | null = null;
  const listener = (message: unknown): void => {
    const { request, response } = message as { request: ClientRequest; response: IncomingMessage };
    if (request.getHeader("host") !== target?.host || request.path !== `${target?.pathname}${target?.search}`) return;
    const { statusCode: status = 0, headers } = response;
    const isProtobuf = headers["content-type"]?.includes("protobuf") ?? false;
    const answer = { status, retryAfter: headers["retry-after"], isProtobuf, body: Buffer.alloc(0) };
    response.on("data", (chunk: Buffer) => {
      if (answer.body.length < LONGEST_BODY) answer.body = Buffer.concat([answer.body, chunk]);
    });
    last = answer;
  };
  subscribe(ANSWERS, listener);
  return {
    take(): Answer | null {
      const answer = last;
      last = null;
      return answer;
    },
    stop: () => void unsubscribe(ANSWERS, listener),
  };
}

export function failureOf(error: Error | undefined, answer: Answer | null): Failure {
  const { code, metadata } = (error ?? {}) as { code?: unknown; metadata?: { get(key: string): unknown[] } };
  if (answer && answer.status >= 300) return failureOfAnswer(answer);
  if (UNTRUSTED.test(error?.message ?? "")) {
    const reason = "its certificate is not trusted. Name it, or its issuer's, in OTEL_EXPORTER_OTLP_CERTIFICATE";
    return { reason, mayPass: false, askedMs: null };
  }
  if (typeof code === "number" && metadata) {
    const [details] = metadata.get("grpc-status-details-bin");
    const askedMs = Buffer.isBuffer(details) ? (decodeStatus(details)?.retryMs ?? null) : null;
    const mayPass = PASSING_GRPC.includes(code) || (code === RESOURCE_EXHAUSTED && askedMs !== null);
    return { reason: oneLine(errorText(error)) + (NO_ACCESS_GRPC.includes(code) ? GIVE_TOKEN : ""), mayPass, askedMs };
  }
  const reason = errorCode(error)?.startsWith("HPE_")
    ? "it does not speak HTTP/1.1. For a gRPC port, set OTEL_EXPORTER_OTLP_PROTOCOL=grpc"
    : (errorCode(error) ?? (error ? oneLine(errorText(error)) : "it gave no reason"));
  return { reason, mayPass: false, askedMs: null };
}

/** The SDK retries by itself, but gives up at a pause that is longer than its timeout. */
function failureOfAnswer({ status, retryAfter = "", isProtobuf, body }: Answer): Failure {
  const said = oneLine((isProtobuf && decodeStatus(body)?.message) || messageIn(body.toString()));
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  const askedMs = PASSING_HTTP.includes(status) && !Number.isNaN(waitMs) ? waitMs : null;
  const fix = NO_ACCESS_HTTP.includes(status) ? GIVE_TOKEN : "";
  return { reason: `it answered ${status}${said && ` (${said})`}${fix}`, mayPass: askedMs !== null, askedMs };
}

function messageIn(text: string): string {
  try {
    const { message, error } = asObject(JSON.parse(text)) ?? {};
    return String([message, error].find((each) => typeof each === "string") ?? text);
  } catch {
    return text.trimStart().startsWith("<") ? text.replace(/<[^>]*>/g, " ") : text;
  }
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim().slice(0, LONGEST_REASON).replace(/\.$/, "");
}
