/** Stacks as plain JSON, with each name once. The cache and the page hold them so. */

import { type Frame, type FrameKind, frameOf } from "../../report/frames.js";
import { getOrAdd } from "../../util/collections.js";
import type { Stack } from "./sample.js";

export interface PackedStacks {
  frames: [kind: FrameKind, name: string, title?: string][];
  /** Its file or -1, and then its frames. */
  stacks: number[][];
}

/** Gives each distinct frame and stack a number. */
export class StackPacker {
  readonly packed: PackedStacks = { frames: [], stacks: [] };
  private readonly frameIds = new Map<string, number>();
  private readonly stackIds = new Map<string, number>();

  stackId({ frames, file }: Stack): number {
    const ids = [file ? this.frameId(file) : -1];
    for (const frame of frames) ids.push(this.frameId(frame));
    return getOrAdd(this.stackIds, ids.join(), () => this.packed.stacks.push(ids) - 1);
  }

  frameId({ key, kind, name, title }: Frame): number {
    return getOrAdd(
      this.frameIds,
      key,
      () => this.packed.frames.push(title === null ? [kind, name] : [kind, name, title]) - 1,
    );
  }
}

export function unpackStacks(packed: PackedStacks): { frames: Frame[]; stacks: Stack[] } {
  const frames = packed.frames.map((each) => frameOf(each[0], each[1], each[2]));
  const stacks = packed.stacks.map(
    (ids): Stack => ({ frames: ids.slice(1).map((id) => frames[id] as Frame), file: frames[ids[0] as number] ?? null }),
  );
  return { frames, stacks };
}
