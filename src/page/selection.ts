/** The samples that a route picks. */

import type { Payer, Sample, Stack } from "../analysis/samples/sample.js";
import { type PackedSamples, unpackSamples } from "../render/html/packed-samples.js";
import type { Route } from "../render/html/route.js";
import { type Frame, type FrameKind, frameOf, labelOf } from "../report/frames.js";
import { getOrAdd } from "../util/collections.js";

export interface Selection {
  route: Route;
  /** Of the route, as far as the page knows them. */
  picked: Frame[];
  /** Of what picked the samples. A search can pick single items. */
  kinds: FrameKind[];
  samples: Sample[];
  /** The marks of all samples of its days and sessions. */
  around: number;
}

const plain = (text: string): string => text.normalize().toLowerCase().replaceAll("\\", "/");
const PAYER_KINDS = ["project", "session", "day", "thread"] as const;
const payerFrames = (payer: Payer): Frame[] => PAYER_KINDS.map((kind) => payer[kind]);
const stackFrames = ({ frames, file }: Stack): readonly Frame[] => (file ? [...frames, file] : frames);

export class AllSamples {
  readonly samples: Sample[];
  readonly isCut: boolean;
  private readonly frames: Map<string, Frame>;
  private readonly texts = new Map<Frame, string>();

  constructor(packed: PackedSamples) {
    const { frames, samples, isCut } = unpackSamples(packed);
    this.isCut = isCut;
    this.samples = samples;
    this.frames = new Map(frames.map((frame) => [frame.key, frame]));
  }

  select(route: Route): Selection {
    const wanted = route.picked.map(({ kind, name }) => this.find(kind, name));
    const search = plain(route.search.trim());
    const having = (samples: Sample[], test: (frame: Frame) => boolean): Sample[] => {
      const known = new Map<Payer | Stack, boolean>();
      return samples.filter(
        ({ payer, stack }) =>
          getOrAdd(known, payer, () => payerFrames(payer).some(test)) ||
          getOrAdd(known, stack, () => stackFrames(stack).some(test)),
      );
    };
    const withAll = (samples: Sample[], frames: (Frame | undefined)[]): Sample[] =>
      frames.reduce((some, frame) => having(some, (each) => each === frame), samples);
    const isOfPayer = (frame: Frame | undefined): boolean => PAYER_KINDS.some((kind) => kind === frame?.kind);
    const paid = withAll(this.samples, wanted.filter(isOfPayer));
    const zoomed = withAll(
      paid,
      wanted.filter((frame) => !isOfPayer(frame)),
    );
    const picked = wanted.filter((frame) => frame !== undefined);
    return {
      route,
      picked,
      samples: search ? having(zoomed, (frame) => this.textOf(frame).includes(search)) : zoomed,
      kinds: [...picked.map(({ kind }) => kind), ...(search ? ["item" as const] : [])],
      around: paid.reduce((all, { marks }) => all | marks, 0),
    };
  }

  /** A link can come from another report, or be typed with the start of a session's id. */
  private find(kind: FrameKind, name: string): Frame | undefined {
    const { key } = frameOf(kind, name);
    if (kind !== "session" || this.frames.has(key)) return this.frames.get(key);
    const [only, other] = [...this.frames.values()].filter((frame) => frame.key.startsWith(key));
    return other ? undefined : only;
  }

  /** Our own words are not searched: `Read` would match "Main thread" and "Re-reading". Nor is a project, for a file of its name. */
  private textOf(frame: Frame): string {
    const { kind, name } = frame;
    if (kind === "project" || kind === "cause") return "";
    if (kind === "thread") return plain(/^Subagent (.*)/.exec(name)?.[1] ?? "");
    return getOrAdd(this.texts, frame, () => plain(`${name}\n${labelOf(frame)}`));
  }
}
