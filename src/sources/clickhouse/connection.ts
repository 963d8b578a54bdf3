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
const NO_TABLE = /UNKNOWN_TABLE|UNKNOWN_DATABASE|Code: (?:60|81)\./;
const NETWORK =
  /\b(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ECONNRESET|EPROTO|ETIMEDOUT|HPE_\w+|\w*CERT\w*|ERR_SSL\w*)\b/;
const TIMEOUT = /TIMEOUT_EXCEEDED|Timeout error|time-?out exceeded|gateway time-?out/i;

/** A URL's path can be a proxy's prefix, a database, or both. These are its readings, in the order to try them. */
function readingsOf(url: URL, usual: string): { pathname: string; database: string }[] {
  const parts = url.pathname.split("/").filter(Boolean);
  const [pathname, named] = [parts.length > 0 ? url.pathname : "", url.searchParams.get("database")];
  const asPrefix = { pathname, database: named || usual };
  if (parts.length === 0) return [asPrefix];
  const database = decode(parts.at(-1) as string);
  const asDatabase = { pathname: parts.slice(0, -1).join("/"), database };
  // Older servers take any path, and would then answer from the wrong database.
  return named ? [asPrefix, asDatabase] : [{ pathname, database }, asPrefix, asDatabase];
}

function wordsOf(error: unknown): string {
  return `${(error as { type?: string }).type ?? ""} ${errorCode(error) ?? ""} ${errorText(error)}`;
}

/** Every failure becomes a `UserError` that names the server by its origin alone, and holds no credentials. */
export class Connection {
  readonly origin: string;
  private readonly clients: ClickHouseClient[];
  private client: ClickHouseClient;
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
    this.clients = readingsOf(url, env.CLICKHOUSE_DATABASE || "default").map((reading) =>
      createClient({
        ...{ url: url.origin, username, password, ...reading },
        application: "ccunseen",
        request_timeout: target.timeoutSeconds * 1000,
        keep_alive: { enabled: false },
        log: { level: ClickHouseLogLevel.OFF },
      }),
    );
    this.client = this.clients[0] as ClickHouseClient;
  }

  /** The first query also finds out what the URL's path means. */
  async firstRows(query: string, parameters: Json): Promise<Json[]> {
    const errors: unknown[] = [];
    for (this.client of this.clients) {
      try {
        return await this.ask(query, parameters);
      } catch (error) {
        errors.push(error);
        if (NETWORK.test(errorCode(error) ?? "") || TIMEOUT.test(wordsOf(error))) break;
      }
    }
    // An answer of ClickHouse's own says more than a proxy's.
    throw new UserError(this.explain(errors.findLast((error) => (error as { type?: string }).type) ?? errors.at(-1)));
  }

  rows(query: string, parameters: Json): Promise<Json[]> {
    return this.ask(query, parameters).catch((error: unknown) => {
      throw new UserError(this.explain(error));
    });
  }

  async close(): Promise<void> {
    for (const client of this.clients) await client.close();
  }

  private async ask(query: string, parameters: Json): Promise<Json[]> {
    const used = Object.entries(parameters).filter(([name]) => query.includes(`{${name}:`));
    const result = await this.client.query({ query, query_params: Object.fromEntries(used), format: "JSONEachRow" });
    const rows = await result.json<Json>();
    // A query that fails after its first rows ends with the error, under a status of 200.
    const failure = rows.at(-1)?.exception;
    if (failure) throw new Error(String(failure));
    return rows;
  }

  private explain(error: unknown): string {
    const { origin, target } = this;
    const is = (pattern: RegExp): boolean => pattern.test(wordsOf(error));
    const network = NETWORK.exec(errorCode(error) ?? "")?.[0];
    if (network)
      return `cannot reach ClickHouse at ${origin} (${network}). Check the address, and that it is the HTTP port (8123, or 8443 with TLS).`;
    if (is(NO_TABLE))
      return `ClickHouse at ${origin} has no table ${target.table}. Name the Collector's table with --table, as DATABASE.TABLE if need be.`;
    if (is(/ACCESS_DENIED|Code: 497\./))
      return `ClickHouse at ${origin} does not let this user read ${target.table}. Grant it SELECT on that table.`;
    if (
      is(/AUTHENTICATION_FAILED|UNKNOWN_USER|(?:WRONG|REQUIRED)_PASSWORD|authentication|unauthori[sz]ed|forbidden/i)
    ) {
      return `ClickHouse at ${origin} refused the credentials. Check CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.`;
    }
    if (is(TIMEOUT)) {
      return `the query to ClickHouse at ${origin} timed out (the limit here is ${target.timeoutSeconds} s). Shorten the period with --since, or raise --timeout.`;
    }
    if (is(/UNKNOWN_IDENTIFIER|NO_SUCH_COLUMN|ILLEGAL_TYPE_OF_ARGUMENT/)) {
      return `the table ${target.table} does not have the columns of the Collector's logs table, with attributes of type Map or JSON. Name that table with --table.`;
    }
    const quoted = this.secrets.reduce((text, secret) => text.replaceAll(secret, "***"), errorText(error));
    return `ClickHouse at ${origin} could not answer: ${quoted.slice(0, LONGEST_QUOTED_ERROR) || "it gave no reason"}. Check that the address is ClickHouse's, and its log.`;
  }
}
