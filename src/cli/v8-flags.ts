/** V8's defaults suit a server that runs for hours. A run of seconds is over before they pay. */

/** Each with its default. */
const FLAGS = [
  // Optimising with inlining takes a third of all processor time.
  ["--no-turbo-inlining", "--turbo-inlining"],
  // Copying each loop's first round makes the optimiser slower than it makes the code faster.
  ["--no-turbo-loop-peeling", "--turbo-loop-peeling"],
  // So does copying `map` and `filter` into each of their callers.
  ["--no-turbo-inline-array-builtins", "--turbo-inline-array-builtins"],
  // Most functions are warm too briefly to repay it. Node 21 dropped this flag.
  ...(process.version.startsWith("v20.") ? [["--interrupt-budget=400000", "--interrupt-budget=67584"] as const] : []),
  // A few sessions' rows live long. V8 would then make all later ones in the old generation, where they stay as garbage.
  ["--no-allocation-site-pretenuring", "--allocation-site-pretenuring"],
  // The heap would grow to four times what is in use before V8 clears it.
  ["--heap-growing-percent=100", "--heap-growing-percent=0"],
  // The cores are busy already.
  ["--no-parallel-scavenge", "--parallel-scavenge"],
] as const;

/** For the whole process. Returns the way back, without which V8 would refuse its cached code. */
export async function tuneV8(): Promise<() => void> {
  const { setFlagsFromString } = await import("node:v8");
  for (const [flag] of FLAGS) setFlagsFromString(flag);
  return () => {
    for (const [, usual] of FLAGS) setFlagsFromString(usual);
  };
}
