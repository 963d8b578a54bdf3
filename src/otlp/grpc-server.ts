import grpc from "@grpc/grpc-js";
import type { RefusalReason } from "../report/receiver.js";
import { type Intake, Refusal } from "./intake.js";
import { addressOf, CLOSING_GRACE_MS, cannotListen, type Listener } from "./listener.js";
import { encodeReply } from "./protobuf.js";

const SERVICES = { logs: "logs.v1.LogsService", metrics: "metrics.v1.MetricsService", traces: "trace.v1.TraceService" };

const FRAME_HEADER_BYTES = 5;

const CODES: Partial<Record<RefusalReason, grpc.status>> = {
  unauthenticated: grpc.status.UNAUTHENTICATED,
  forbidden: grpc.status.PERMISSION_DENIED,
  timeout: grpc.status.UNAVAILABLE,
  busy: grpc.status.UNAVAILABLE,
  "store-failed": grpc.status.UNAVAILABLE,
};

function statusOf({ reason, message }: Refusal): { code: grpc.status; details: string } {
  return { code: CODES[reason] ?? grpc.status.INVALID_ARGUMENT, details: message };
}

export async function listenGrpc(intake: Intake, host: string, port: number): Promise<Listener> {
  // The library would print a busy port's error before we can explain it.
  grpc.setLogVerbosity(grpc.logVerbosity.NONE);
  const server = new grpc.Server({
    "grpc.max_receive_message_length": intake.limits.requestBytes,
    "grpc.max_concurrent_streams": intake.limits.inFlight * 2,
    "grpc.max_connection_idle_ms": 300_000,
    "grpc.enable_channelz": 0,
    interceptors: [(_method, call) => guarded(call, intake)],
  });
  const asIs = (bytes: Buffer): Buffer => bytes;
  for (const [signal, service] of Object.entries(SERVICES)) {
    const handler: grpc.handleUnaryCall<Buffer, Buffer> = async ({ request }, reply) => {
      try {
        reply(null, encodeReply("Response", signal === "logs" ? await intake.takeLogs(request, "protobuf") : {}));
      } catch (error) {
        reply(statusOf(intake.refusalFor(error)));
      }
    };
    server.register(`/opentelemetry.proto.collector.${service}/Export`, handler, asIs, asIs, "unary");
  }
  const bound = await new Promise<number>((resolve, reject) => {
    server.bindAsync(addressOf(host, port), grpc.ServerCredentials.createInsecure(), (error, actual) =>
      error ? reject(cannotListen(host, port, "--grpc-port", error)) : resolve(actual),
    );
  });
  return {
    port: bound,
    close: () =>
      new Promise((resolve) => {
        const force = setTimeout(() => {
          server.forceShutdown();
          resolve();
        }, CLOSING_GRACE_MS);
        server.tryShutdown(() => {
          clearTimeout(force);
          resolve();
        });
      }),
  };
}

/** The library refuses some messages by itself, and tells no interceptor. Only its decoding gives these codes. */
function countOwnRefusals(call: grpc.ServerInterceptingCallInterface, intake: Intake): void {
  const send = call.sendStatus;
  call.sendStatus = (status): void => {
    call.sendStatus = send;
    if (status.code === grpc.status.RESOURCE_EXHAUSTED) intake.refusalFor(intake.tooLarge());
    if (status.code === grpc.status.UNIMPLEMENTED || status.code === grpc.status.INTERNAL)
      intake.refusalFor(
        new Refusal("unsupported", "Send one message in each call, as it is or in valid gzip or zstd."),
      );
    call.sendStatus(status);
  };
}

/** The library knows no zstd, and has no way to add it but this method of its own. package.json pins its minor version. */
function acceptZstd(call: grpc.ServerInterceptingCallInterface, intake: Intake): void {
  const own = call as unknown as { decompressMessage(message: Buffer, encoding: string): Buffer | Promise<Buffer> };
  const usual = own.decompressMessage.bind(own);
  own.decompressMessage = (message, encoding): Buffer | Promise<Buffer> =>
    encoding !== "zstd"
      ? usual(message, encoding)
      : intake.unzstd(message.subarray(FRAME_HEADER_BYTES)).catch(({ reason, message: details }: Refusal) => {
          const code = reason === "too-large" ? grpc.status.RESOURCE_EXHAUSTED : grpc.status.INTERNAL;
          return Promise.reject({ code, details });
        });
}

/** Applies the guards when the headers arrive, before any of the message is read. */
function guarded(call: grpc.ServerInterceptingCallInterface, intake: Intake): grpc.ServerInterceptingCall {
  countOwnRefusals(call, intake);
  acceptZstd(call, intake);
  let release = (): void => {};
  const refuse = (error: unknown): void => call.sendStatus(statusOf(intake.refusalFor(error)));
  const timeout = setTimeout(() => refuse(intake.tooSlow()), intake.limits.timeoutMs).unref();
  return new grpc.ServerInterceptingCall(call, {
    start: (proceed) =>
      proceed({
        onReceiveMetadata(metadata, next): void {
          try {
            release = intake.admit({
              origin: metadata.get("origin")[0],
              host: call.getHost(),
              authorization: metadata.get("authorization")[0]?.toString(),
            });
          } catch (error) {
            refuse(error);
            return;
          }
          next(metadata);
        },
        // The library calls this at the end of every call, whatever its outcome.
        onCancel(): void {
          clearTimeout(timeout);
          release();
        },
      }),
  });
}
