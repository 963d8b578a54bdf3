/** One comment on the pull request for each job, which later runs replace. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Environment } from "../../sources/locations.js";
import { UserError } from "../../util/errors.js";
import { input } from "./inputs.js";

interface Comment {
  id: number;
  body?: string;
  user?: { login?: string; type?: string } | null;
}

interface WorkflowEvent {
  pull_request?: { number?: number };
  issue?: { number?: number; pull_request?: object };
}

/** GitHub takes 65,536. */
const MOST_CHARACTERS = 60_000;
const TIMEOUT_MS = 30_000;
const NO_ACCESS = [401, 403, 404];

/** Resolves to false if the run is not for a pull request. */
export async function putComment(env: Environment, markdown: string): Promise<boolean> {
  const { pull_request, issue }: WorkflowEvent = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH ?? "", "utf8"));
  const number = pull_request?.number ?? (issue?.pull_request && issue.number);
  if (!number) return false;
  const key = input(env, "comment-key") ?? `${env.GITHUB_WORKFLOW} ${env.GITHUB_JOB}`;
  const marker = `<!-- ccunseen ${createHash("sha256").update(key).digest("hex").slice(0, 12)} -->`;
  const run = `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`;
  const cut = markdown.length > MOST_CHARACTERS ? "\n\nThe rest is in the run's summary.\n" : "";
  const body = `${marker}\n${markdown.slice(0, MOST_CHARACTERS)}${cut}\nFrom [this run](${run}) of ccunseen.\n`;
  const issues = `/repos/${env.GITHUB_REPOSITORY}/issues`;
  const earlier = await findComment(env, `${issues}/${number}/comments`, marker);
  if (earlier) await callGithub(env, "PATCH", `${issues}/comments/${earlier.id}`, { body });
  else await callGithub(env, "POST", `${issues}/${number}/comments`, { body });
  return true;
}

async function findComment(env: Environment, path: string, marker: string): Promise<Comment | null> {
  for (let page = 1; ; page++) {
    const response = await callGithub(env, "GET", `${path}?per_page=100&page=${page}`);
    for (const comment of (await response.json()) as Comment[])
      if (comment.body?.startsWith(marker) && (await isOurs(env, comment))) return comment;
    if (!response.headers.get("link")?.includes('rel="next"')) return null;
  }
}

/** Anyone can paste the marker, and could then edit the verdict. A workflow's own token has no user to ask about. */
async function isOurs(env: Environment, { user }: Comment): Promise<boolean> {
  if (user?.type !== "User") return true;
  const response = await callGithub(env, "GET", "/user").catch(() => null);
  return response !== null && ((await response.json()) as Comment["user"])?.login === user.login;
}

async function callGithub(env: Environment, method: string, path: string, content?: object): Promise<Response> {
  const response = await fetch(`${env.GITHUB_API_URL}${path}`, {
    method,
    headers: {
      authorization: `Bearer ${input(env, "github-token") ?? ""}`,
      accept: "application/vnd.github+json",
      "content-type": "application/json",
      "user-agent": "ccunseen",
    },
    body: content ? JSON.stringify(content) : null,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok) return response;
  const fix = NO_ACCESS.includes(response.status)
    ? ". The job needs the permission pull-requests: write, which a pull request from a fork does not get"
    : "";
  throw new UserError(`GitHub answered ${response.status}${fix}`);
}
