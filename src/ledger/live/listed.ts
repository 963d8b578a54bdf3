/** The requests that a running session's transcripts list, priced as they come. Plain data, kept between calls. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import type { PriceTable } from "../../claude/prices.js";
import { runsAgents } from "../../claude/tool-names.js";
import { promptKey } from "../../facts/response-index.js";
import type { MainRequest, TranscriptGain } from "../../facts/status.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { lifetimeOf } from "../../profile/paid-rates.js";
import { sumIfKnown } from "../../util/collections.js";
import { priceExtras, priceRequest } from "../join/pricing.js";
import { requestOfResponse, requestsOfOtherModels } from "../join/requests.js";

/** `open`: it still streams, or was interrupted. `unknown`: it has no price, or an old client's placeholder. */
export type Quality = "exact" | "guessed" | "open" | "unknown";
export type ListedRequest = [key: string, usd: number, endedAt: number, quality: Quality];

/** A file's latest response. */
export interface ThreadEnd {
  key: string;
  /** Another request follows it. */
  goesOn: boolean;
}

export interface Listed {
  requests: ListedRequest[];
  /** By path. */
  threadEnds: Record<string, ThreadEnd>;
  /** By path: a prompt or a tool's result follows that response. */
  unanswered: Record<string, boolean>;
  main: MainRequest | null;
  launchesAgents: boolean;
  /** The total of the latest `cost-state`, which the client writes at exit. */
  closingUsd: number | null;
  isDamaged: boolean;
}

export function nothingListed(): Listed {
  return {
    requests: [],
    threadEnds: {},
    unanswered: {},
    main: null,
    launchesAgents: false,
    closingUsd: null,
    isDamaged: false,
  };
}

export function withGains(earlier: Listed, gains: readonly TranscriptGain[], prices: PriceTable): Listed {
  const listed = { ...earlier, threadEnds: { ...earlier.threadEnds }, unanswered: { ...earlier.unanswered } };
  // A response's lines can come in two calls, and other files can hold a copy of it.
  const requests = new Map(earlier.requests.map((request) => [request[0], request]));
  for (const { path, isMain, parts, isDamaged, lastSpeaker } of gains) {
    if (lastSpeaker) listed.unanswered[path] = lastSpeaker === "user";
    listed.isDamaged ||= isDamaged;
    for (const { responses, costStates } of parts) {
      listed.closingUsd = costStates.at(-1)?.costUsd ?? listed.closingUsd;
      for (const response of responses.filter(({ inTranscript }) => inTranscript)) {
        const { request, lifetimeMs } = priced(response, prices);
        const [key, usd] = request;
        const [known, end] = [requests.get(key), listed.threadEnds[path]];
        if (usd >= (known?.[1] ?? 0)) requests.set(key, request);
        listed.launchesAgents ||= response.tools?.some(({ name }) => runsAgents(name)) ?? false;
        // A replay does not take its thread back.
        if (known && end && end.key !== key) continue;
        listed.threadEnds[path] = { key, goesOn: response.tools !== null || !response.stopped };
        if (!isMain || response.sidechain) continue;
        listed.main = {
          promptTokens: response.promptTokens ?? 0,
          output: response.usage?.output ?? 0,
          sentAt: response.sentAt ?? response.firstBlockAt,
          lifetimeMs: lifetimeMs ?? listed.main?.lifetimeMs ?? null,
        };
      }
    }
  }
  return { ...listed, requests: [...requests.values()] };
}

function priced(response: ApiResponse, prices: PriceTable): { request: ListedRequest; lifetimeMs: number | null } {
  const request = requestOfResponse(response, undefined);
  const others = requestsOfOtherModels(response, request);
  for (const each of [request, ...others]) priceRequest(each, prices);
  priceExtras(request, response.webSearches, others, prices);
  const usd = sumIfKnown([request, ...others], ({ costUsd }) => costUsd);
  const isPlaceholder =
    request.partial && response.sidechain && !isAtLeast(response.version, RELEASE.finalSubagentUsage);
  const known = request.partial ? "open" : request.basis === "estimated" ? "guessed" : "exact";
  const key = response.requestId ?? promptKey(response.messageId, response);
  return {
    request: [key, usd ?? 0, response.endedAt ?? 0, usd === null || isPlaceholder ? "unknown" : known],
    lifetimeMs: lifetimeOf(request, prices),
  };
}
