import type { ReceiverHealth } from "../report/receiver.js";
import { UserError } from "../util/errors.js";
import { listenHttp } from "./http-server.js";
import { Intake, type IntakeOptions, isLoopback } from "./intake.js";

export interface ReceiverOptions extends IntakeOptions {
  /** 0 takes a free port. */
  httpPort: number;
  /** Null for no gRPC. */
  grpcPort: number | null;
}

export interface Receiver {
  httpPort: number;
  grpcPort: number | null;
  health(): ReceiverHealth;
  /** Stops listening, and finishes the requests in flight. */
  close(): Promise<void>;
}

export function checkExposure({ host, token }: Pick<IntakeOptions, "host" | "token">): void {
  if (isLoopback(host) || token) return;
  throw new UserError(
    `--host ${host} is open to other machines, so it needs --token or CCUNSEEN_TOKEN. Put TLS in front of it too.`,
  );
}

export async function startReceiver(options: ReceiverOptions): Promise<Receiver> {
  checkExposure(options);
  const intake = new Intake(options);
  const listenGrpc = options.grpcPort === null ? null : (await import("./grpc-server.js")).listenGrpc;
  const http = await listenHttp(intake, options.host, options.httpPort);
  const grpc = await listenGrpc?.(intake, options.host, options.grpcPort ?? 0).catch(async (error: unknown) => {
    await http.close();
    throw error;
  });
  return {
    httpPort: http.port,
    grpcPort: grpc?.port ?? null,
    health: () => intake.health(),
    async close(): Promise<void> {
      await Promise.all([http.close(), grpc?.close()]);
    },
  };
}
