import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const BOT = { login: "github-actions[bot]", type: "Bot" };
const USERS = { "Bearer the-token": BOT, "Bearer personal-token": { login: "maintainer", type: "User" } };

/** GitHub's API for the comments of pull request 7 in org/shop, on loopback. */
export async function mockGithub(comments = []) {
  const answer = ({ method, url, headers }, content) => {
    const { pathname, searchParams } = new URL(url, "http://localhost");
    const [user, route] = [USERS[headers.authorization], `${method} ${pathname}`];
    if (!user || (route === "GET /user" && user === BOT)) return [403, { message: "Resource not accessible" }];
    if (route === "GET /user") return [200, user];
    if (route === "GET /repos/org/shop/issues/7/comments") {
      const [size, page] = [Number(searchParams.get("per_page") ?? 30), Number(searchParams.get("page") ?? 1)];
      const more = comments.length > size * page ? { link: `<${pathname}?page=${page + 1}>; rel="next"` } : {};
      return [200, comments.slice(size * (page - 1), size * page), more];
    }
    if (route === "POST /repos/org/shop/issues/7/comments") {
      comments.push({ id: comments.length + 1, user, ...JSON.parse(content) });
      return [201, comments.at(-1)];
    }
    const edited = comments.find(({ id }) => route === `PATCH /repos/org/shop/issues/comments/${id}`);
    return edited ? [200, Object.assign(edited, JSON.parse(content))] : [404, { message: "Not Found" }];
  };
  const server = createServer(async (request, response) => {
    const [status, body, headers] = answer(request, Buffer.concat(await request.toArray()).toString());
    response.writeHead(status, headers).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const env = { GITHUB_API_URL: `http://127.0.0.1:${server.address().port}` };
  return { comments, env, event: { pull_request: { number: 7 } } };
}
