/** Older clients give a side request a file of its own, which can start with a copy of its parent's conversation. */

import { isSingleRequest, MAIN } from "../../claude/query-source.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { asObject, type Json } from "../../facts/values.js";
import { hasToolResult } from "./content.js";

export class SideRequestFile {
  private readonly responses = new Set<ApiResponse>();

  constructor(private readonly source: string) {}

  takeReply(response: ApiResponse): void {
    if (isSingleRequest(this.source) && !this.responses.has(response)) this.markAsCopies();
    this.responses.add(response);
  }

  /** The side request's own prompt is the file's last. */
  takeUser({ message }: Json): void {
    if (!hasToolResult(asObject(message)?.content)) this.markAsCopies();
  }

  /** Where the parent's file is gone, these are all that is left of its requests. */
  private markAsCopies(): void {
    for (const response of this.responses) Object.assign(response, { source: MAIN, copied: true });
    this.responses.clear();
  }
}
