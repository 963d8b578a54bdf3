import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Json } from "../facts/values.js";
import type { RefusalReason } from "../report/receiver.js";
import { errorCode, errorText } from "../util/errors.js";
import { type Intake, Refusal, type Sender } from "./intake.js";
import { CLOSING_GRACE_MS, cannotListen, type Listener } from "./listener.js";
import { encodeReply } from "./protobuf.js";

const PROTOBUF = "application/x-protobuf";
const JSON_TYPE = "application/json";
const LOGS = "/v1/logs";
const DROPPED = new Set(["/v1/metrics", "/v1/traces"]);
const HEALTH = new Set(["/health", "/healthz"]);
const READY = new Set(["/ready", "/readyz"]);
const MOST_CONNECTIONS = 4096;

interface Reply {
  status: number;
  headers?: Record<string, string>;
  content?: object;
}

const RETRY: Reply = { status: 503, headers: { "retry-after": "1" } };
/** Clients retry 503 and drop a batch on every other one of these. */
const REFUSED: Record<RefusalReason, Reply> = {
  invalid: { status: 400 },
  unauthenticated: { status: 401, headers: { "www-authenticate": "Bearer" } },
  forbidden: { status: 403 },
  "not-found": { status: 404 },
  "wrong-method": { status: 405, headers: { allow: "POST" } },
  "too-large": { status: 413 },
  unsupported: { status: 415 },
  timeout: { status: 408 },
  busy: RETRY,
  "store-failed": RETRY,
};

export async function listenHttp(intake: Intake, host: string, port: number): Promise<Listener> {
  const { timeoutMs } = intake.limits;
  const budget = { bytes: intake.limits.bufferedBytes };
  let closing = false;
  const options = {
    requestTimeout: timeoutMs,
    headersTimeout: timeoutMs / 2,
    keepAliveTimeout: 30_000,
    connectionsCheckingInterval: timeoutMs / 20,
  };
  const latestRequest = new WeakMap<Socket, IncomingMessage>();
  const server = createServer(options, async (request, response) => {
    const { socket } = request;
    latestRequest.set(socket, request);
    const reply = await answer(request, intake, budget).catch((error: unknown): Reply => {
      const { reason, message } = intake.refusalFor(refusalByNode(socket.errored, intake) ?? error);
      return { ...REFUSED[reason], content: { message } };
    });
    if (closing) response.setHeader("connection", "close");
    send(request, response, reply);
  });
  server.on("connection", (socket) =>
    socket.on("error", (error) => {
      // A request whose headers have arrived is counted where it is answered.
      const refusal =
        socket.bytesRead > 0 && latestRequest.get(socket)?.complete !== false && refusalByNode(error, intake);
      if (refusal) intake.refusalFor(refusal);
    }),
  );
  server.maxConnections = MOST_CONNECTIONS;
  server.setTimeout(timeoutMs * 2);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw cannotListen(host, port, "--http-port", error);
  }
  // Running out of file handles while accepting must not end the process.
  server.on("error", (error) => intake.warn(`A connection could not be accepted (${errorText(error)}).`));
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      closing = true;
      const force = setTimeout(() => server.closeAllConnections(), CLOSING_GRACE_MS);
      await new Promise((closed) => server.close(closed));
      clearTimeout(force);
    },
  };
}

/** Node answers these by itself, and ends the connection with the error. */
function refusalByNode(error: unknown, intake: Intake): Refusal | null {
  const code = errorCode(error);
  if (code === "ERR_HTTP_REQUEST_TIMEOUT") return intake.tooSlow();
  if (!code?.startsWith("HPE_")) return null;
  return new Refusal(
    "invalid",
    "The request is cut off, or is not plain HTTP/1.1. TLS needs a proxy, and gRPC its own port.",
  );
}

async function answer(request: IncomingMessage, intake: Intake, budget: { bytes: number }): Promise<Reply> {
  const { headers, method } = request;
  const sender: Sender = { origin: headers.origin, host: headers.host, authorization: headers.authorization };
  const path = request.url?.split("?", 1)[0] ?? "";
  if ((HEALTH.has(path) || READY.has(path)) && (method === "GET" || method === "HEAD")) {
    intake.refuseBrowsers(sender);
    if (HEALTH.has(path)) return { status: 200, content: intake.health() };
    if (await intake.isReady()) return { status: 200, content: { status: "ready" } };
    return { ...RETRY, content: { status: "not-ready", message: "The store cannot be written. The log says why." } };
  }
  const release = intake.admit(sender);
  try {
    if (path !== LOGS && !DROPPED.has(path)) throw new Refusal("not-found", `Send logs to ${LOGS}.`);
    if (method !== "POST") throw new Refusal("wrong-method", "Use POST.");
    const type = contentType(request);
    if (type !== PROTOBUF && type !== JSON_TYPE)
      throw new Refusal("unsupported", `The content type must be ${JSON_TYPE} or ${PROTOBUF}.`);
    const encoding = headers["content-encoding"]?.trim().toLowerCase() || "identity";
    if (!["gzip", "zstd", "identity"].includes(encoding))
      throw new Refusal("unsupported", "The content encoding must be gzip, zstd or none.");
    const sent = await readBody(request, intake, budget);
    if (path !== LOGS) return { status: 200 };
    const body = encoding === "gzip" ? intake.gunzip(sent) : encoding === "zstd" ? await intake.unzstd(sent) : sent;
    return { status: 200, content: await intake.takeLogs(body, type === JSON_TYPE ? "json" : "protobuf") };
  } finally {
    release();
  }
}

function contentType(request: IncomingMessage): string | undefined {
  return request.headers["content-type"]?.split(";", 1)[0]?.trim().toLowerCase();
}

/** After a refusal the rest of the body is read and dropped, so that the sender gets to see the answer. */
async function readBody(request: IncomingMessage, intake: Intake, budget: { bytes: number }): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > intake.limits.requestBytes) throw intake.tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    await new Promise<void>((resolve, reject) => {
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        budget.bytes -= chunk.length;
        if (size <= intake.limits.requestBytes && budget.bytes >= 0) return;
        request.off("data", take);
        reject(
          size > intake.limits.requestBytes
            ? intake.tooLarge()
            : new Refusal("busy", "Too much data at once. Retry shortly."),
        );
      };
      request.on("data", take).on("end", resolve).on("error", reject);
    });
    return Buffer.concat(chunks);
  } finally {
    budget.bytes += size;
    chunks.length = 0;
  }
}

function send(request: IncomingMessage, response: ServerResponse, { status, headers, content = {} }: Reply): void {
  const isProtobuf = contentType(request) === PROTOBUF;
  const body = isProtobuf
    ? encodeReply(status === 200 ? "Response" : "Status", content as Json)
    : Buffer.from(JSON.stringify(content));
  response
    .writeHead(status, { ...headers, "content-type": isProtobuf ? PROTOBUF : JSON_TYPE, "content-length": body.length })
    .end(body);
}
