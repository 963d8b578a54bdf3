import { PriceTable } from "../claude/prices.js";
import type { ReadingOptions } from "./options.js";
export async function loadPrices({ prices, cwd = process.cwd() }: ReadingOptions): Promise<PriceTable> {
  if (prices === undefined) return new PriceTable();
  const [{ checkPriceFile }, { readJsonFile }] = await Promise.all([
    import("../claude/price-file.js"),
    import("./json-file.js"),
  ]);
  return new PriceTable(
    typeof prices === "string" ? await readJsonFile(prices, cwd, checkPriceFile) : checkPriceFile(prices),
  );
}
