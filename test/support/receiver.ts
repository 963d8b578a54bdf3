import { request } from "node:http";
import { join } from "node:path";
import grpc from "@grpc/grpc-js";
import { onTestFinished, vi } from "vitest";
import { receive } from "../../src/index.js";
import { SqliteFile } from "../../src/store/file.js";
import { STORE } from "../../src/store/schema.js";
import { firstValue } from "../../src/store/sqlite.js";
import { scratch, spawnCli } from "./cli.js";

export const FREE_PORTS = ["--http-port", "0", "--grpc-port", "0"];
export const LOGS_METHOD = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";

/** A receiver in this process, on free ports, closed after the test. */
export async function receiver(options = {}) {
  const running = await receive({ httpPort: 0, grpcPort: 0, store: join(scratch(), "events.db"), ...options });
  onTestFinished(() => running.close());
  return Object.assign(running, { url: `http://127.0.0.1:${running.httpPort}` });
}

export async function receiverProcess(args, options = {}) {
  const spawned = spawnCli(["receive", ...FREE_PORTS, ...args], options);
  const listening = () => /Listening on \S+:(\d+)/.exec(spawned.output.stdout + spawned.output.stderr)[1];
  return { ...spawned, httpPort: Number(await vi.waitFor(listening, { timeout: 30_000 })) };
}

/** A list of buffers is sent chunked. */
export function post({ httpPort }, body, { path = "/v1/logs", method = "POST", headers = {} } = {}) {
  return new Promise((resolve, reject) => {
    const options = {
      host: "127.0.0.1",
      port: httpPort,
      path,
      method,
      headers: { "content-type": "application/json", ...headers },
    };
    const sending = request(options, async (response) => {
      const bytes = Buffer.concat(await response.toArray().catch(() => []));
      resolve({ status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() });
    }).on("error", reject);
    if (Array.isArray(body)) for (const chunk of body) sending.write(chunk);
    sending.end(
      Array.isArray(body) ? undefined : typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    );
  });
}

/** Resolves to the call's status code. */
export function callGrpc({ grpcPort }, bytes, { method = LOGS_METHOD, metadata = {}, options = {} } = {}) {
  const client = new grpc.Client(`127.0.0.1:${grpcPort}`, grpc.credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    ...options,
  });
  const headers = new grpc.Metadata();
  for (const [key, value] of Object.entries(metadata)) headers.set(key, value);
  const asIs = (buffer) => buffer;
  return new Promise((resolve) => {
    client.makeUnaryRequest(method, asIs, asIs, bytes, headers, (error) => {
      client.close();
      resolve(error?.code ?? grpc.status.OK);
    });
  });
}

export function valueIn(store, sql) {
  return new SqliteFile(store, STORE).read(0, (db) => firstValue(db, sql));
}
