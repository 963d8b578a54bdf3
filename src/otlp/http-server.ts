import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Json } from "../facts/values.js";
import { type Intake, Refusal, type RefusalKind, type Sender } from "./intake.js";
import { CLOSING_GRACE_MS, cannotListen, type Listener } from "./listener.js";
import { encodeReply } from "./protobuf.js";

const PROTOBUF = "application/x-protobuf";
const JSON_TYPE = "application/json";
const LOGS = "/v1/logs";
const DROPPED = new Set(["/v1/metrics", "/v1/traces"]);
const HEALTH = new Set(["/health", "/healthz"]);
const MOST_CONNECTIONS = 4096;

/** Clients retry 503 and drop a batch on every other one of these. */
const ANSWERS: Record<RefusalKind, { status: number; headers?: Record<string, string> }> = {
  invalid: { status: 400 },
  unauthenticated: { status: 401, headers: { "www-authenticate": "Bearer" } },
  forbidden: { status: 403 },
  "not-found": { status: 404 },
  "wrong-method": { status: 405, headers: { allow: "POST" } },
  "too-large": { status: 413 },
  unsupported: { status: 415 },
  unavailable: { status: 503, headers: { "retry-after": "1" } },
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
  const server = createServer(options, async (request, response) => {
    const reply = await answer(request, intake, budget).catch((error: unknown) => intake.refusalFor(error));
    if (closing) response.setHeader("connection", "close");
    send(request, response, reply);
  });
  server.maxConnections = MOST_CONNECTIONS;
  server.setTimeout(timeoutMs * 2);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw cannotListen(host, port, "--http-port", error);
  }
  // Running out of file handles while accepting must not end the process.
  server.on("error", (error) => intake.refusalFor(error));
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

async function answer(request: IncomingMessage, intake: Intake, budget: { bytes: number }): Promise<Json> {
  const { headers, method } = request;
  const sender: Sender = { origin: headers.origin, host: headers.host, authorization: headers.authorization };
  const path = request.url?.split("?", 1)[0] ?? "";
  if (HEALTH.has(path) && (method === "GET" || method === "HEAD")) {
    intake.refuseBrowsers(sender);
    return { status: "ok" };
  }
  const release = intake.admit(sender);
  try {
    if (path !== LOGS && !DROPPED.has(path)) throw new Refusal("not-found", `Send logs to ${LOGS}.`);
    if (method !== "POST") throw new Refusal("wrong-method", "Use POST.");
    const type = contentType(request);
    if (type !== PROTOBUF && type !== JSON_TYPE)
      throw new Refusal("unsupported", `The content type must be ${JSON_TYPE} or ${PROTOBUF}.`);
    const encoding = headers["content-encoding"]?.trim().toLowerCase() || "identity";
    if (encoding !== "gzip" && encoding !== "identity")
      throw new Refusal("unsupported", "The content encoding must be gzip, or none.");
    const sent = await readBody(request, intake, budget);
    if (path !== LOGS) return {};
    return await intake.takeLogs(
      encoding === "gzip" ? intake.gunzip(sent) : sent,
      type === JSON_TYPE ? "json" : "protobuf",
    );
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
            : new Refusal("unavailable", "Too much data at once. Retry shortly."),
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

function send(request: IncomingMessage, response: ServerResponse, reply: Json | Refusal): void {
  const { status, headers } = reply instanceof Refusal ? ANSWERS[reply.kind] : { status: 200, headers: {} };
  const content = reply instanceof Refusal ? { message: reply.message } : reply;
  const isProtobuf = contentType(request) === PROTOBUF;
  const body = isProtobuf
    ? encodeReply(status === 200 ? "Response" : "Status", content)
    : Buffer.from(JSON.stringify(content));
  response
    .writeHead(status, { ...headers, "content-type": isProtobuf ? PROTOBUF : JSON_TYPE, "content-length": body.length })
    .end(body);
}
