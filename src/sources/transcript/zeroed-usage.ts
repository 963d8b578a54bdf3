/** A reply that a compaction preserves is written with its four counts zeroed. Only `cache_creation` survives. */

import { allTokens, promptTokens } from "../../claude/usage.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { asCount, asObject, type Json } from "../../facts/values.js";

export class ZeroedUsage {
  private readonly writes = new Map<ApiResponse, { short: number; hour: number; most: number }>();
  /** The client's count of the context at the latest compaction. */
  private most = Number.POSITIVE_INFINITY;

  takeBoundary({ compactMetadata }: Json): void {
    this.most = asCount(asObject(compactMetadata)?.preTokens) ?? Number.POSITIVE_INFINITY;
  }

  takeReply(response: ApiResponse, message: Json): void {
    if (response.promptTokens !== 0) return;
    const written = asObject(asObject(message.usage)?.cache_creation);
    const short = asCount(written?.ephemeral_5m_input_tokens) ?? 0;
    const hour = asCount(written?.ephemeral_1h_input_tokens) ?? 0;
    if (short + hour > 0) this.writes.set(response, { short, hour, most: this.most });
  }

  /** Once they are linked. Each is taken to have read what the response before it had cached. */
  restore(responses: ApiResponse[]): void {
    if (this.writes.size === 0) return;
    for (const response of responses) {
      const written = this.writes.get(response);
      const before = responses[response.previous ?? -1]?.usage;
      if (!written || !before || !response.usage || allTokens(response.usage) > 0) continue;
      const cacheWrite = written.short + written.hour;
      const cacheRead = Math.max(0, Math.min(before.cacheRead + before.cacheWrite, written.most - cacheWrite));
      response.usage = { input: 0, output: 0, cacheRead, cacheWrite, cacheWrite1h: written.hour };
      Object.assign(response, { promptTokens: promptTokens(response.usage), stopped: false, restored: true });
    }
  }
}
