import { unescape as decode } from "node:querystring";
import { UserError } from "../util/errors.js";

export interface Destination {
  url: string;
  protocol: string;
  /** Without credentials or a query, for messages. */
  shownAs: string;
}

const PROTOCOLS = ["http/protobuf", "http/json", "grpc"];
const LOGS_PATH = "/v1/logs";

/** Null if nothing names an endpoint: there is no default, so nothing is sent unasked. */
export function destinationOf(
  endpoint: string | undefined,
  env: Record<string, string | undefined>,
): Destination | null {
  const protocol = env.OTEL_EXPORTER_OTLP_LOGS_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || "http/protobuf";
  if (!PROTOCOLS.includes(protocol))
    throw new UserError(`OTEL_EXPORTER_OTLP_PROTOCOL is ${protocol}. Use ${PROTOCOLS.join(", ")}.`);
  const exact = endpoint === undefined ? env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT : undefined;
  const given = endpoint ?? (exact || env.OTEL_EXPORTER_OTLP_ENDPOINT || undefined);
  if (given === undefined) return null;
  // gRPC endpoints may leave out the scheme; the SDK then goes by OTEL_EXPORTER_OTLP_INSECURE.
  if (protocol === "grpc" && /^[\w.-]+:\d+$/.test(given)) return { url: given, protocol, shownAs: given };
  const url = URL.canParse(given) ? new URL(given) : null;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError("the endpoint is not an HTTP address. Give one such as http://127.0.0.1:4318.");
  if (protocol === "grpc") return { url: url.origin, protocol, shownAs: url.origin };
  if (!exact && !url.pathname.endsWith(LOGS_PATH)) url.pathname = url.pathname.replace(/\/$/, "") + LOGS_PATH;
  return { url: url.href, protocol, shownAs: url.origin + url.pathname };
}

/** `OTEL_RESOURCE_ATTRIBUTES`: pairs with commas between them, percent-encoded. */
export function resourceAttributesOf(env: Record<string, string | undefined>): Record<string, string> {
  const pairs = (env.OTEL_RESOURCE_ATTRIBUTES ?? "").split(",").filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, key, value = ""] = /^\s*([^=\s][^=]*)=(.*)$/s.exec(pair) ?? [];
      if (key) return [decode(key.trim()), decode(value.trim())];
      throw new UserError(
        `OTEL_RESOURCE_ATTRIBUTES has "${pair}", which is no key and value. Write team=payments,site=berlin, and %2C for a comma.`,
      );
    }),
  );
}
