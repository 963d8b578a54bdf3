/** Samples as a page holds them: each name once, and the rest as numbers. */

import { type PackedStacks, StackPacker, unpackStacks } from "../../analysis/samples/packed.js";
import { type Amount, addAmount, MARK, type Payer, type Sample, type Stack } from "../../analysis/samples/sample.js";
import { type Frame, frameOf } from "../../report/frames.js";
import { getOrAdd, groupBy, wholeParts } from "../../util/collections.js";

export interface PackedSamples extends PackedStacks {
  /** Its four frames, and then four numbers for each sample: the stack, microdollars, the count and the marks. */
  payers: number[][];
}

/** It holds the items that a large page has no room to name. */
const SMALL_ITEMS = frameOf("item", "(small items)");
/** This keeps the page of 1 GB of transcripts under 5 MB. */
const MOST_CHARACTERS = 3_500_000;
/** The costliest items keep their names even where all else has filled the page. */
const LEAST_CHARACTERS_OF_ITEMS = 500_000;

const isNamed = ({ frames }: Stack): boolean => frames.length > 2 && frames[2]?.key !== SMALL_ITEMS.key;

const sizeOf = (packed: PackedSamples): number => JSON.stringify(packed).length;

export class SamplePacker {
  private readonly ids = new StackPacker();
  private readonly all: PackedSamples = { ...this.ids.packed, payers: [] };

  /** Items that cost less than `leastUsd` are added up under their tool. */
  constructor(private readonly leastUsd: number) {}

  add(samples: Sample[]): void {
    for (const [{ project, session, day, thread }, own] of groupBy(samples, ({ payer }) => payer)) {
      const amounts = new Map<number, Amount>();
      for (const sample of own) {
        const start = (): Amount => ({ usd: 0, tokens: 0, addedTokens: 0, count: 0, marks: 0 });
        addAmount(getOrAdd(amounts, this.ids.stackId(this.stackOf(sample)), start), sample);
      }
      const row = [project, session, day, thread].map((frame) => this.ids.frameId(frame));
      const microdollars = wholeParts();
      for (const [stack, { usd, count, marks }] of amounts) row.push(stack, microdollars(usd * 1e6), count, marks);
      this.all.payers.push(row);
    }
  }

  /** Names only as many of the costliest items as fit. */
  packed(): PackedSamples {
    let [packed, size] = [this.all, sizeOf(this.all)];
    if (size <= MOST_CHARACTERS) return packed;
    const costs: number[] = [];
    for (const samples of samplesByPayer(packed))
      for (const { stack, usd } of samples) if (isNamed(stack)) costs.push(usd);
    costs.sort((a, b) => b - a);
    const bare = sizeOf(this.naming(Number.POSITIVE_INFINITY));
    const room = Math.max(MOST_CHARACTERS - bare, LEAST_CHARACTERS_OF_ITEMS);
    for (let named = costs.length; size - bare > room; size = sizeOf(packed)) {
      named = Math.floor((0.95 * named * room) / (size - bare));
      packed = this.naming((costs[named] as number) + 1e-6);
    }
    return packed;
  }

  private naming(leastUsd: number): PackedSamples {
    const fewer = new SamplePacker(leastUsd);
    for (const samples of samplesByPayer(this.all)) fewer.add(samples);
    return fewer.all;
  }

  private stackOf({ stack, usd }: Sample): Stack {
    if (this.leastUsd === 0 || usd >= this.leastUsd || !isNamed(stack)) return stack;
    return { frames: [...stack.frames.slice(0, 2), SMALL_ITEMS], file: null };
  }
}

const isCut = ({ frames }: PackedSamples): boolean =>
  frames.some((each) => each[0] === SMALL_ITEMS.kind && each[1] === SMALL_ITEMS.name);

export function unpackSamples(packed: PackedSamples): { frames: Frame[]; samples: Sample[]; isCut: boolean } {
  const unpacked = unpackStacks(packed);
  return { frames: unpacked.frames, samples: [...samplesByPayer(packed, unpacked)].flat(), isCut: isCut(packed) };
}

/** Without their tokens, which no page shows. */
function* samplesByPayer(packed: PackedSamples, { frames, stacks } = unpackStacks(packed)): Generator<Sample[]> {
  const at = (id: number): Frame => frames[id] as Frame;
  const floor = isCut(packed) ? MARK.itemIsFloor : 0;
  for (const row of packed.payers) {
    const number = (place: number): number => row[place] as number;
    const payer: Payer = { project: at(number(0)), session: at(number(1)), day: at(number(2)), thread: at(number(3)) };
    const samples: Sample[] = [];
    for (let from = 4; from < row.length; from += 4)
      samples.push({
        payer,
        stack: stacks[number(from)] as Stack,
        usd: number(from + 1) / 1e6,
        tokens: 0,
        addedTokens: 0,
        count: number(from + 2),
        marks: number(from + 3) | floor,
      });
    yield samples;
  }
}
