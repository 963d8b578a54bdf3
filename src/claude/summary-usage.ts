/** What a progress summary sends, fitted on recorded runs of the client. docs/figures.md has the method. */
import { CHARS_PER_TOKEN, noUsage, type Usage } from "./usage.js";

export const SUMMARY_INTERVAL_SECONDS = 30;
export const SUMMARY_OUTPUT_TOKENS = 13;
/** The instructions; later summaries also quote the previous one. */
const FIRST_NOTES_OVERHEAD = 342;
const LATER_NOTES_OVERHEAD = 372;

export function notesSummaryUsage(notesChars: number, isFirst: boolean): Usage {
  const input = Math.round(notesChars / CHARS_PER_TOKEN) + (isFirst ? FIRST_NOTES_OVERHEAD : LATER_NOTES_OVERHEAD);
  return { ...noUsage(), input, output: SUMMARY_OUTPUT_TOKENS };
}
