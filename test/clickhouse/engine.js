// The real ClickHouse engine (chdb) behind the little of its HTTP interface that the client library needs.
import { once } from "node:events";
import { createServer } from "node:http";
import chdb from "chdb";

const MAP = "Map(LowCardinality(String), String)";
const COLUMNS = `Timestamp DateTime64(9), ServiceName LowCardinality(String), Body String, ResourceAttributes ${MAP}, LogAttributes ${MAP}`;

/** The Collector's layouts, less the columns that hold nothing of Claude Code's. */
export const LAYOUTS = {
  new: `(${COLUMNS}, EventName String) ENGINE = MergeTree PARTITION BY toDate(Timestamp) ORDER BY (toStartOfFiveMinutes(Timestamp), ServiceName, Timestamp)`,
  old: `(${COLUMNS}, TimestampTime DateTime DEFAULT toDateTime(Timestamp)) ENGINE = MergeTree PARTITION BY toDate(TimestampTime) ORDER BY (ServiceName, TimestampTime, Timestamp)`,
  json: `(${COLUMNS.replaceAll(MAP, "JSON")}, EventName String) ENGINE = MergeTree PARTITION BY toDate(Timestamp) ORDER BY (ServiceName, Timestamp)`,
};

const unescaped = (text) => text.replace(/\\(.)/gs, (_, letter) => ({ t: "\t", n: "\n", r: "\r" })[letter] ?? letter);

/** Like a proxy, it also answers under this path, and under no other. */
export const PREFIX = "/proxy/clickhouse";

export async function startEngine(folder) {
  const session = new chdb.Session(folder);
  const served = { queries: [], bytes: 0, busyMs: 0 };
  const server = createServer(async (request, response) => {
    const query = Buffer.concat(await request.toArray()).toString();
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    if (!["/", PREFIX].includes(pathname)) return response.writeHead(404).end("Not found");
    if ((searchParams.get("database") ?? "default") !== "default")
      return response.writeHead(404).end("Code: 81. DB::Exception: No such database. (UNKNOWN_DATABASE)");
    const given = [...searchParams].filter(([name]) => name.startsWith("param_"));
    const started = performance.now();
    served.queries.push(query);
    try {
      const result = session.queryBind(
        query,
        Object.fromEntries(given.map(([name, value]) => [name.slice(6), unescaped(value)])),
        "JSONEachRow",
      );
      served.bytes += result.length;
      response.end(result);
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
    served.busyMs += performance.now() - started;
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    served,
    run: (sql) => session.query(sql),
    /** Stores OTLP/JSON requests as the Collector does: in a map, every value as text. */
    insert(table, requests, layout = "new") {
      const cellOf = ({ intValue, ...other }) => (intValue === undefined ? Object.values(other)[0] : Number(intValue));
      const mapOf = (attributes = []) =>
        Object.fromEntries(
          attributes.map(({ key, value }) => [key, layout === "json" ? cellOf(value) : String(cellOf(value))]),
        );
      const rows = requests.flatMap(({ resourceLogs }) =>
        resourceLogs.flatMap(({ resource, scopeLogs }) =>
          scopeLogs
            .flatMap(({ logRecords }) => logRecords)
            .map((record) => ({
              Timestamp: record.timeUnixNano.replace(/\d{9}$/, ".$&"),
              ServiceName: mapOf(resource.attributes)["service.name"],
              Body: record.body.stringValue,
              ResourceAttributes: mapOf(resource.attributes),
              LogAttributes: mapOf(record.attributes),
            })),
        ),
      );
      session.query(`INSERT INTO ${table} FORMAT JSONEachRow ${rows.map((row) => JSON.stringify(row)).join("\n")}`);
    },
    close() {
      server.close();
      session.cleanup();
    },
  };
}
