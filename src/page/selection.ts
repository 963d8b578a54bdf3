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
}

const plain = (text: string): string => text.normalize().toLowerCase().replaceAll("\\", "/");
const payerFrames = ({ project, session, day, thread }: Payer): Frame[] => [project, session, day, thread];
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
    const wanted = route.picked.map(({ kind, name }) => frameOf(kind, name));
    // A link can come from another report.
    const picked = wanted.flatMap(({ key }) => this.frames.get(key) ?? []);
    const search = plain(route.search.trim());
    const tests = wanted.map(
      ({ key }) =>
        (frame: Frame): boolean =>
          frame.key === key,
    );
    // A search for a file must not match all of a project that has its name.
    if (search) tests.push((frame) => frame.kind !== "project" && this.textOf(frame).includes(search));
    let { samples } = this;
    for (const test of tests) {
      const known = new Map<Payer | Stack, boolean>();
      samples = samples.filter(
        ({ payer, stack }) =>
          getOrAdd(known, payer, () => payerFrames(payer).some(test)) ||
          getOrAdd(known, stack, () => stackFrames(stack).some(test)),
      );
    }
    return { route, picked, samples, kinds: [...picked.map(({ kind }) => kind), ...(search ? ["item" as const] : [])] };
  }

  private textOf(frame: Frame): string {
    return getOrAdd(this.texts, frame, () => plain(`${frame.name}\n${labelOf(frame)}`));
  }
}
