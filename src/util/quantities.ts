/** Amounts as people write them. Each parser throws a `UserError` that starts with `name`. */
import { UserError } from "./errors.js";

const NUMBER = "([1-9]\\d{0,2}(?:,\\d{3})+(?:\\.\\d+)?|\\d+(?:\\.\\d+)?|\\.\\d+)";

function read(name: string, value: unknown, pattern: string): [number, string] | null {
  const text = typeof value === "number" ? value.toLocaleString("en-US", { maximumFractionDigits: 12 }) : value;
  if (typeof text !== "string") return null;
  const grouped = text.trim().replace(/(?<=\d)[\s_'](?=\d{3}(?!\d))/g, ",");
  const [, digits, unit = ""] = new RegExp(`^${pattern}$`, "i").exec(grouped) ?? [];
  if (digits) return [Number(digits.replaceAll(",", "")), unit.toLowerCase()];
  if (!/^\D{0,2}[\d.]+,\d+\D{0,4}$/.test(grouped)) return null;
  const meant = text.trim().replaceAll(".", "").replace(",", ".");
  throw new UserError(
    `${name} ${value} is ambiguous: a comma can mark decimals or thousands. For decimals, write ${meant}.`,
  );
}

/** `10%` or `0.1`. A bare `10` could mean either. */
export function parseShare(name: string, value: unknown, most = 1): number {
  const [amount, unit] = read(name, value, `${NUMBER}\\s*(%?)`) ?? [];
  if (amount === undefined) throw new UserError(`${name} ${value} is not a share. Write it as 10% or 0.1.`);
  if (!unit && amount >= 1)
    throw new UserError(
      `${name} ${value} is ambiguous. Write ${value}% for a percentage, or a fraction below 1 such as 0.1.`,
    );
  const share = unit ? amount / 100 : amount;
  if (share > most) throw new UserError(`${name} ${value} is more than the whole. Write a share up to 100%.`);
  return share;
}

export function parseUsd(name: string, value: unknown): number {
  const [amount] = read(name, value, `\\$?\\s*${NUMBER}(?:\\s*(?:USD|\\$))?`) ?? [];
  if (amount !== undefined) return amount;
  throw new UserError(
    `${name} ${value === "" ? "is empty" : `${value} is not an amount of dollars`}. Write it as 5 or '$5': without the quotes, a shell eats the $.`,
  );
}

export function parseTokens(name: string, value: unknown): number {
  if (typeof value === "string" && /^[1-9]\d{0,2}(?:\.\d{3})+$/.test(value.trim()))
    throw new UserError(
      `${name} ${value} is ambiguous: a point can mark decimals or thousands. For thousands, write ${value.trim().replaceAll(".", "")}.`,
    );
  const [amount, unit] = read(name, value, `${NUMBER}\\s*([km]?)`) ?? [];
  if (amount === undefined || (!unit && !Number.isInteger(amount)))
    throw new UserError(`${name} ${value} is not a number of tokens. Write it as 150k, 1M or 150000.`);
  return Math.round(amount * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1));
}
