import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { join } from "node:path";
import { expect, test } from "vitest";
import { logsRequest, requestAttributes } from "./support/builders.js";
import { json, recording } from "./support/cli.js";
import { expectedOf, filesIn } from "./support/fixtures.js";
import { LOGS_METHOD, post, receiver } from "./support/receiver.js";

/** A frame of RFC 8878 that does not state its size. A block is raw bytes, or a count of spaces. */
function frame(...blocks) {
  const parts = blocks.flatMap((block, place) => {
    const [type, size, content] = typeof block === "number" ? [1, block, Buffer.from(" ")] : [0, block.length, block];
    const header = Buffer.alloc(3);
    header.writeUIntLE((size << 3) | (type << 1) | Number(place === blocks.length - 1), 0, 3);
    return [header, content];
  });
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]), ...parts]);
}
/** 32 MiB, in 1 KiB. */
const BOMB = frame(...Array(256).fill(128 * 1024));

test("over HTTP, zstd is read; a cut body is refused, and so is one that expands past the limit", async () => {
  const running = await receiver({ grpcPort: null });
  const body = frame(Buffer.from(JSON.stringify(logsRequest([requestAttributes(1)]))), 1000);
  const statuses = [];
  for (const sent of [body.subarray(0, 100), BOMB, Buffer.from("plain"), body])
    statuses.push((await post(running, sent, { headers: { "content-encoding": "zstd" } })).status);
  expect(statuses).toEqual([400, 413, 400, 200]);
  expect((await json([running.store])).totals.costUsd).toBe(0.01);
});

test("over gRPC, the same", async () => {
  const running = await receiver();
  const client = connect(`http://127.0.0.1:${running.grpcPort}`);
  const send = (message) =>
    new Promise((resolve) => {
      const head = Buffer.from([1, 0, 0, 0, 0]);
      head.writeUInt32BE(message.length, 1);
      const headers = { ":method": "POST", ":path": LOGS_METHOD, "content-type": "application/grpc", te: "trailers" };
      const stream = client.request({ ...headers, "grpc-encoding": "zstd" }).resume();
      for (const name of ["response", "trailers"])
        stream.on(name, (got) => got["grpc-status"] && resolve(Number(got["grpc-status"])));
      stream.end(Buffer.concat([head, message]));
    });
  const folder = recording("2.1.358-wire-protobuf", "otlp");
  const bodies = filesIn(folder)
    .filter((file) => file.includes("logs"))
    .map((file) => frame(readFileSync(join(folder, file))));
  expect([await send(BOMB), await send(bodies[0].subarray(0, 50))]).toEqual([8, 13]);
  for (const body of bodies) expect(await send(body)).toBe(0);
  client.close();
  expect((await json([running.store])).totals.costUsd).toBeCloseTo(expectedOf("2.1.358-wire-protobuf").costUsd, 7);
});
