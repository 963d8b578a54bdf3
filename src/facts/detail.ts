/** What each step added to a thread's context. Read only for `context` and the HTML report. */

/** Something that entered a thread's context after a response. */
export interface Addition {
  /** A `reply` is the part of a response that its output count left out. */
  kind: "result" | "prompt" | "report" | "reply";
  chars: number;
  tool: string | null;
  /** The file, command or pattern that the tool was given. */
  target: string | null;
  /** The subagent that it launched or that it comes from. */
  agentId: string | null;
  spilledChars: number | null;
  onlyRead: boolean;
  file: FileAccess | null;
}

export type FileAccess =
  | { action: "read"; path: string; lines: number; totalLines: number | null; whole: boolean; fingerprint: string }
  | { action: "edit"; path: string; lines: number; fileLines: number | null; lineChars: number | null }
  | { action: "write"; path: string };

export interface StartupPart {
  name: string;
  /** The memory file or MCP server. */
  target: string | null;
  chars: number;
}

/** A response's place in its thread's context. */
export interface StepDetail {
  replyChars: number;
  additions: Addition[];
  /** On a thread's first response. */
  startup: StartupPart[] | null;
  /** A tool result came before it, so the thread began earlier than the file does. */
  startsLate?: boolean;
}

export function detailOf(step: { detail: StepDetail | null }): StepDetail {
  step.detail ??= { replyChars: 0, additions: [], startup: null };
  return step.detail;
}

export function newAddition(kind: Addition["kind"], chars: number, tool: string | null = null): Addition {
  return { kind, chars, tool, target: null, agentId: null, spilledChars: null, onlyRead: false, file: null };
}
