import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback that keeps what it gets. `answer` gives `[status, body, headers]`, or nothing to never answer. */
export async function mockServer(answer = () => [200, "{}"]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({
      url: request.url,
      headers: request.headers,
      body: Buffer.concat(await request.toArray()).toString(),
    });
    const [status, body, headers] = answer(requests.length) ?? [];
    if (status) response.writeHead(status, headers).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
