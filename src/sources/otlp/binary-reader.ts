import { gunzipSync } from "node:zlib";
import type { Facts } from "../../facts/input.js";
import type { Json } from "../../facts/values.js";
import { parseObject } from "../../facts/values.js";
import { decodeLogsRequest } from "../../otlp/protobuf.js";
import { hasSafeShape, OPEN_BRACE } from "../../util/json-shape.js";
import { MAX_RECORD_BYTES, MIB } from "../../util/limits.js";
import { GrowingBuffer } from "../io/growing-buffer.js";
import type { ReadContext, Reader } from "../reader.js";
import { type Framing, frameAt } from "./framing.js";
import { OtlpHandler } from "./json-handler.js";

/** Reads raw protobuf, gRPC frames and the Collector's length-prefixed files, one message at a time. */
export class OtlpBinaryReader implements Reader {
  private readonly handler: OtlpHandler;
  private readonly pending = new GrowingBuffer(MAX_RECORD_BYTES + 2 * MIB);
  private bytesToSkip = 0;
  private lostTrack = false;

  constructor(
    private readonly framing: Framing,
    private readonly context: ReadContext,
  ) {
    this.handler = new OtlpHandler(context);
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && !this.lostTrack; ) {
      const step = Math.min(this.bytesToSkip || MIB, chunk.length - at);
      if (this.bytesToSkip > 0) this.bytesToSkip -= step;
      else {
        this.pending.append(chunk, at, at + step);
        this.readFrames();
      }
      at += step;
    }
  }

  finish(): Facts | null {
    if (!this.pending.isEmpty && !this.lostTrack) this.context.warnings.add("cut-last-line");
    return this.handler.finish();
  }

  private readFrames(): void {
    const bytes = this.pending.view();
    let at = 0;
    while (at < bytes.length) {
      const frame = frameAt(bytes, at, this.framing);
      if (frame === null) {
        this.lostTrack = true;
        this.context.warnings.add("damaged-lines");
      }
      if (frame === null || frame === "short") break;
      if (frame.end > MAX_RECORD_BYTES) {
        this.context.warnings.add("oversized-lines");
        this.bytesToSkip = Math.max(0, at + frame.end - bytes.length);
      } else if (at + frame.end > bytes.length) break;
      else this.readMessage(bytes.subarray(at + frame.start, at + frame.end), frame.gzipped);
      at += frame.end;
    }
    if (at === 0) return;
    this.pending.clear();
    if (at < bytes.length) this.pending.append(bytes, at);
  }

  private readMessage(bytes: Buffer, gzipped: boolean): void {
    const request = decode(bytes, gzipped);
    if (request) this.handler.take(request);
    else this.context.warnings.add("damaged-lines");
  }
}

function decode(bytes: Buffer, gzipped: boolean): Json | null {
  try {
    const message = gzipped ? gunzipSync(bytes, { maxOutputLength: MAX_RECORD_BYTES }) : bytes;
    if (message[0] !== OPEN_BRACE) return decodeLogsRequest(message);
    return hasSafeShape(message, 0, message.length) ? parseObject(message.toString()) : null;
  } catch {
    return null;
  }
}
