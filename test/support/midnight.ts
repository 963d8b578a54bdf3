import { jsonl, OTHER_SESSION } from "./builders.js";
import { bash, conversation, edit, read } from "./conversation.js";

/** Seconds from the builders' start to 2026-12-02 00:00 UTC. */
const MIDNIGHT = 14 * 3600;

/**
 * Two sessions on Sonnet, whose every reply is one call of 50 tokens. The first makes two requests on Tuesday 2026-12-01,
 * and three on Wednesday. The second makes three on Tuesday.
 */
export function twoDays() {
  const first = [
    read("/home/dev/shop/src/a.ts", 40_000),
    bash("git diff --stat", 2000),
    bash("git log", 1000),
    edit("/home/dev/shop/src/a.ts"),
  ];
  const second = [read("/home/dev/shop/test/a.ts", 1000), bash("grep TODO src/a.ts", 500)];
  return {
    "first.jsonl": jsonl(conversation(first, { from: MIDNIGHT - 4 })),
    "second.jsonl": jsonl(conversation(second, { name: "second", sessionId: OTHER_SESSION })),
  };
}

/** What a request pays to write these tokens, and so many later ones to read them. */
export const carried = (tokens, reads) => (tokens * (2.5 + 0.1 * reads)) / 1e6;
