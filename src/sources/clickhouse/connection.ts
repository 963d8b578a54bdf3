import { unescape as decode } from "node:querystring";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import type { Json } from "../../facts/values.js";
import { errorCode, errorText, UserError } from "../../util/errors.js";
import type { Environment } from "../locations.js";

export interface Target {
  url: string;
  table: string;
  timeoutSeconds: number;
  env: Environment;
}

const LONGEST_QUOTED_ERROR = 300;

/** Every failure becomes a `UserError` that names the server by its origin alone, and holds no credentials. */
export class Connection {
  readonly origin: string;
  private readonly client: ClickHouseClient;
  private readonly secrets: string[];

  constructor(private readonly target: Target) {
    const url = URL.canParse(target.url) ? new URL(target.url) : null;
    if (!url || !/^https?:$/.test(url.protocol))
      throw new UserError("--clickhouse needs the server's HTTP address, such as https://clickhouse.example.com:8443.");
    const { env } = target;
    const username =
      env.CLICKHOUSE_USER ||
      env.CLICKHOUSE_USERNAME ||
      decode(url.username) ||
      url.searchParams.get("user") ||
      "default";
    const password = env.CLICKHOUSE_PASSWORD || decode(url.password) || url.searchParams.get("password") || "";
    this.origin = url.origin;
    this.secrets = [
      password,
      Buffer.from(`${username}:${password}`).toString("base64"),
      username === "default" ? "" : username,
    ].filter(Boolean);
    this.client = createClient({
      url: url.origin,
      username,
      password,
      database:
        decode(url.pathname.replace(/^\/|\/$/g, "")) ||
        url.searchParams.get("database") ||
        env.CLICKHOUSE_DATABASE ||
        "default",
      application: "ccunseen",
      request_timeout: target.timeoutSeconds * 1000,
      keep_alive: { enabled: false },
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  async rows(query: string, parameters: Json): Promise<Json[]> {
    const used = Object.entries(parameters).filter(([name]) => query.includes(`{${name}:`));
    try {
      const result = await this.client.query({ query, query_params: Object.fromEntries(used), format: "JSONEachRow" });
      const rows = await result.json<Json>();
      // A query that fails after its first rows ends with the error, under a status of 200.
      const failure = rows.at(-1)?.exception;
      if (failure) throw new Error(String(failure));
      return rows;
    } catch (error) {
      throw new UserError(this.explain(error));
    }
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private explain(error: unknown): string {
    const { origin, target } = this;
    const said = `${(error as { type?: string }).type ?? ""} ${errorCode(error) ?? ""} ${errorText(error)}`;
    const is = (pattern: RegExp): boolean => pattern.test(said);
    const network =
      /\b(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ECONNRESET|EPROTO|ETIMEDOUT|HPE_\w+|\w*CERT\w*|ERR_SSL\w*)\b/.exec(
        errorCode(error) ?? "",
      )?.[0];
    if (network)
      return `cannot reach ClickHouse at ${origin} (${network}). Check the address, and that it is the HTTP port (8123, or 8443 with TLS).`;
    if (is(/UNKNOWN_TABLE|UNKNOWN_DATABASE|Code: (?:60|81)\./))
      return `ClickHouse at ${origin} has no table ${target.table}. Name the Collector's table with --table, as DATABASE.TABLE if need be.`;
    if (is(/ACCESS_DENIED|Code: 497\./))
      return `ClickHouse at ${origin} does not let this user read ${target.table}. Grant it SELECT on that table.`;
    if (
      is(/AUTHENTICATION_FAILED|UNKNOWN_USER|(?:WRONG|REQUIRED)_PASSWORD|authentication|unauthori[sz]ed|forbidden/i)
    ) {
      return `ClickHouse at ${origin} refused the credentials. Check CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.`;
    }
    if (is(/TIMEOUT_EXCEEDED|Timeout error|time-?out exceeded|gateway time-?out/i)) {
      return `the query to ClickHouse at ${origin} timed out (the limit here is ${target.timeoutSeconds} s). Shorten the period with --since, or raise --timeout.`;
    }
    if (is(/UNKNOWN_IDENTIFIER|NO_SUCH_COLUMN|ILLEGAL_TYPE_OF_ARGUMENT/)) {
      return `the table ${target.table} does not have the columns of the Collector's logs table, with attributes of type Map. Name that table with --table.`;
    }
    const quoted = this.secrets.reduce((text, secret) => text.replaceAll(secret, "***"), errorText(error));
    return `ClickHouse at ${origin} could not answer: ${quoted.slice(0, LONGEST_QUOTED_ERROR) || "it gave no reason"}. Check that the address is ClickHouse's, and its log.`;
  }
}
