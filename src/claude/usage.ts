/** `reported`: the client's own dollars. `priced`: exact tokens at our prices. `estimated`: anything less. */
export type Basis = (typeof BASES)[number];
export const BASES = ["reported", "priced", "estimated"] as const;

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Usage extends Tokens {
  /** The part of `cacheWrite` that was kept for an hour; null where the input gives no split. */
  cacheWrite1h: number | null;
}

export const TOKEN_KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;
/** The usual size of a token, for the few estimates that have only text to go by. */
export const CHARS_PER_TOKEN = 4;

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
}

export function noUsage(): Usage {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 };
}

/** From input, output, cache read and cache write. Null if any of them is unknown. */
export function usageFrom(counts: (number | null)[], cacheWrite1h: number | null): Usage | null {
  const [input = null, output = null, cacheRead = null, cacheWrite = null] = counts;
  if (input === null || output === null || cacheRead === null || cacheWrite === null) return null;
  return { input, output, cacheRead, cacheWrite, cacheWrite1h };
}

/** In place. */
export function addTokens(total: Tokens, part: Tokens): Tokens {
  total.input += part.input;
  total.output += part.output;
  total.cacheRead += part.cacheRead;
  total.cacheWrite += part.cacheWrite;
  return total;
}

export function promptTokens(tokens: Tokens): number {
  return tokens.input + tokens.cacheRead + tokens.cacheWrite;
}

export function allTokens(tokens: Tokens): number {
  return promptTokens(tokens) + tokens.output;
}

export function samePrompt(a: Tokens, b: Tokens): boolean {
  return a.input === b.input && a.cacheRead === b.cacheRead && a.cacheWrite === b.cacheWrite;
}

/** In place. */
export function addTo(total: Usage, part: Usage): Usage {
  const hour = total.cacheWrite === 0 ? 0 : total.cacheWrite1h;
  const added = part.cacheWrite === 0 ? 0 : part.cacheWrite1h;
  addTokens(total, part);
  total.cacheWrite1h = hour === null || added === null ? null : hour + added;
  return total;
}

export function usageOf(items: readonly { usage: Usage | null }[]): Usage {
  const total = noUsage();
  for (const { usage } of items) if (usage) addTo(total, usage);
  return total;
}

export function addUsage(a: Usage, b: Usage): Usage {
  return addTo(addTo(noUsage(), a), b);
}

export function subtractUsage(a: Usage, b: Usage): Usage {
  const { input, output, cacheRead, cacheWrite, cacheWrite1h } = b;
  return addUsage(a, {
    input: 0 - input,
    output: 0 - output,
    cacheRead: 0 - cacheRead,
    cacheWrite: 0 - cacheWrite,
    cacheWrite1h: cacheWrite1h && 0 - cacheWrite1h,
  });
}

export function weakest(a: Basis | null, b: Basis | null): Basis | null {
  if (a === null || b === null) return a ?? b;
  if (a === "estimated" || b === "estimated") return "estimated";
  return a === "priced" || b === "priced" ? "priced" : "reported";
}

export function weakestOf(items: readonly { basis: Basis | null }[], best: Basis | null = null): Basis | null {
  return items.reduce((basis, item) => weakest(basis, item.basis), best);
}

export function asBasis(value: unknown): Basis | null {
  return BASES.find((basis) => basis === value) ?? null;
}
