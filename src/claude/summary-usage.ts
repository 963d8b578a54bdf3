/** What a progress summary sends, fitted on recorded runs of the client. docs/methods.md has the method. */
import { CHARS_PER_TOKEN, noUsage, type Usage } from "./usage.js";

export const SUMMARY_INTERVAL_SECONDS = 30;
export const SUMMARY_OUTPUT_TOKENS = 13;
/** The instructions; later summaries also quote the previous one. */
const FIRST_NOTES_OVERHEAD = 342;
const LATER_NOTES_OVERHEAD = 372;
/** Where no log gives the length of the notes. */
export const USUAL_NOTES_USAGE: Usage = { ...noUsage(), input: 460, output: SUMMARY_OUTPUT_TOKENS };
const FORK_INSTRUCTION_TOKENS = 150;
/** The instructions for a session's title, which is the other side request that every session makes. */
export const TITLE_INPUT_TOKENS = 850;

/** A fork sends the agent's latest prompt, of which the prompt before is cached. */
export function forkSummaryUsage(promptBefore: number, prompt: number): Usage {
  const cacheRead = Math.min(promptBefore, prompt);
  return {
    ...noUsage(),
    cacheRead,
    input: prompt - cacheRead + FORK_INSTRUCTION_TOKENS,
    output: SUMMARY_OUTPUT_TOKENS,
  };
}

export function notesSummaryUsage(notesChars: number, isFirst: boolean): Usage {
  const input = Math.round(notesChars / CHARS_PER_TOKEN) + (isFirst ? FIRST_NOTES_OVERHEAD : LATER_NOTES_OVERHEAD);
  return { ...noUsage(), input, output: SUMMARY_OUTPUT_TOKENS };
}
