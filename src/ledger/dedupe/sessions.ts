/** What transcripts and headless output say about each session, apart from its responses. */

import { projectOf } from "../../claude/worktrees.js";
import type { Input } from "../../facts/input.js";
import type { CostState, HeadlessResult } from "../../facts/totals.js";
import type { HeadlessPart, TranscriptPart } from "../../facts/transcript.js";
import { compareText, concat, earliest, groupBy, latest, maxBy } from "../../util/collections.js";

export interface CutThread {
  /** A subagent's id, or null for the main thread. */
  readonly id: string | null;
  readonly lacksStart: boolean;
}

export interface RecordedSession {
  /** An input that the user gave has it. */
  readonly wanted: boolean;
  readonly hasTranscript: boolean;
  /** Lines could not be read, and may have been responses. */
  readonly isDamaged: boolean;
  /** The first lines of its main transcript are lost. */
  readonly lacksStart: boolean;
  /** Only transcripts of its subagents were read. */
  readonly lacksMain: boolean;
  /** The threads of which no transcript is whole. */
  readonly cutThreads: readonly CutThread[];
  readonly project: string | null;
  readonly title: string | null;
  /** The client made up a title, which took a request. */
  readonly hasMadeTitle: boolean;
  readonly version: string | null;
  /** When the client first left it. */
  readonly firstClosedAt: number | null;
  readonly snapshotIds: readonly string[];
  readonly workflowAgents: readonly string[];
  /** Each once, by time. */
  readonly costStates: readonly CostState[];
  readonly results: readonly HeadlessResult[];
}

export interface InputPart {
  part: TranscriptPart | HeadlessPart;
  input: Input;
}

/** By time, since the order of the inputs must not matter. Of a file's copies the fullest comes first, and decides. */
export function partsOf(inputs: readonly Input[]): InputPart[] {
  return inputs
    .flatMap((input) => ("parts" in input.facts ? input.facts.parts.map((part) => ({ part, input })) : []))
    .sort(
      (a, b) =>
        (a.part.start ?? 0) - (b.part.start ?? 0) ||
        compareText(a.part.sessionId, b.part.sessionId) ||
        b.part.responses.length - a.part.responses.length ||
        // A history keeps a record beside its file only while that lacks something.
        Number(b.input.fromHistory ?? 0) - Number(a.input.fromHistory ?? 0),
    );
}

export function recordedSessions(parts: InputPart[]): Map<string, RecordedSession> {
  return new Map([...groupBy(parts, ({ part }) => part.sessionId)].map(([id, own]) => [id, recordedSession(own)]));
}

export function recordedSession(own: InputPart[]): RecordedSession {
  const parts = own.map(({ part }) => part);
  const transcripts = parts.filter((part) => !("results" in part));
  const withoutAgents = transcripts.filter(({ responses }) => !responses.some(({ sidechain }) => sidechain));
  const costStates = distinctStates(
    parts.flatMap((part) => part.costStates.map((state) => dated(state, withoutAgents))),
  );
  const end = transcripts.reduce<number | null>((time, part) => latest(time, part.end), null);
  const ofMain = transcripts.filter(({ responses }) => responses.some(({ sidechain }) => !sidechain));
  const byEnd = parts.toReversed().sort((a, b) => (a.end ?? 0) - (b.end ?? 0));
  const cwd = parts.find((part) => part.cwd !== null)?.cwd;
  const madeTitle = byEnd.findLast((part) => part.madeTitle)?.madeTitle ?? null;
  return {
    wanted: own.some(({ input }) => !input.discovered),
    hasTranscript: transcripts.length > 0,
    isDamaged: own.some(({ input }) =>
      input.warnings.some(({ code }) => code !== "cut-last-line" && code !== "foreign-lines"),
    ),
    lacksStart: ofMain.length > 0 && ofMain.every(({ start, lacksStart }) => lacksStart || start !== ofMain[0]?.start),
    lacksMain: parts.some(({ responses }) => responses.length > 0) && own.every(isOfSubagents),
    cutThreads: cutThreadsOf(own.filter(({ input }) => input.facts.kind === "transcript")),
    project: cwd ? projectOf(cwd) : null,
    title: byEnd.findLast((part) => part.givenTitle)?.givenTitle ?? madeTitle,
    hasMadeTitle: madeTitle !== null,
    version: byEnd.findLast((part) => part.version !== null)?.version ?? null,
    firstClosedAt: costStates.reduce((time, state) => earliest(time, state.after), end),
    snapshotIds: concat(parts.map((part) => part.snapshotIds)),
    workflowAgents: concat(parts.map((part) => part.workflowAgents)),
    costStates,
    results: distinctResults(parts.flatMap((part) => ("results" in part ? part.results : []))),
  };
}

export function agentInName(file: string): string | undefined {
  return /agent-([^./\\]+)\.[^/\\]*$/.exec(file)?.[1];
}

function cutThreadsOf(transcripts: InputPart[]): CutThread[] {
  if (!transcripts.some(({ part }) => part.isCut)) return [];
  const ofThreads = transcripts.filter(({ part }) => part.workflowAgents.length === 0);
  return [...groupBy(ofThreads, ({ input }) => agentInName(input.name) ?? null)].flatMap(([id, copies]) =>
    copies.every(({ part }) => part.isCut) ? [{ id, lacksStart: copies.every(({ part }) => part.lacksStart) }] : [],
  );
}

function isOfSubagents({ part: { responses, workflowAgents }, input }: InputPart): boolean {
  if (responses.length > 0)
    return (
      responses.every(({ sidechain, inTranscript }) => sidechain || !inTranscript) && input.facts.kind === "transcript"
    );
  return workflowAgents.length > 0 || agentInName(input.name) !== undefined;
}

/** A total lies between the lines around it, which can be in another part of a file that was split. */
function dated(state: CostState, ofMain: TranscriptPart[]): CostState {
  if (state.after !== null && state.before !== null) return state;
  const ends = ofMain.map(({ end }) => (end !== null && end < (state.before ?? Number.POSITIVE_INFINITY) ? end : null));
  const after = state.after ?? ends.reduce(latest, null);
  const starts = ofMain.map(({ start }) => (after !== null && (start ?? 0) > after ? start : null));
  return { ...state, after, before: starts.reduce(earliest, state.before) };
}

/** The client writes each total twice, and a file can have copies. */
function distinctStates(states: CostState[]): CostState[] {
  const merged = [...groupBy(states, (state) => `${state.lineage} ${state.costUsd}`).values()].map((same) => {
    const first = maxBy(same, (state) => -(state.after ?? 1e15) - (state.durationMs ?? 0) / 1e15) as CostState;
    return { ...first, before: same.reduce<number | null>((time, { before }) => earliest(time, before), null) };
  });
  return merged.sort((a, b) => (a.after ?? 0) - (b.after ?? 0) || a.costUsd - b.costUsd);
}

function distinctResults(results: HeadlessResult[]): HeadlessResult[] {
  // A result can be saved alone, and again with its stream.
  const fullestLast = results.toSorted((a, b) => a.replyIds.length - b.replyIds.length);
  const byContent = new Map(
    fullestLast.map((result) => [JSON.stringify({ ...result, replyIds: null, listsAllWork: null }), result]),
  );
  return [...byContent.values()].sort(
    (a, b) => (a.time ?? 0) - (b.time ?? 0) || a.costUsd - b.costUsd || Number(b.isFirstOfRun) - Number(a.isFirstOfRun),
  );
}
