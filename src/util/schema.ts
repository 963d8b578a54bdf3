/** Checks the JSON files that users write. Each schema's message goes on from the faulty key's name. */

import * as v from "valibot";
import { UserError } from "./errors.js";

export function checked<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new UserError(`${v.getDotPath(issue) ?? "the file"} ${issue.message}`);
}

export function anyObject(message = "must be a JSON object."): v.GenericSchema<object> {
  return v.custom((value) => typeof value === "object" && value !== null && !Array.isArray(value), message);
}

/** An unknown key is named before a missing one, since it is mostly that key misspelt. */
export function objectWith<Entries extends v.ObjectEntries>(
  entries: Entries,
  hint: (unknownKey: string, keys: string[]) => string = (_, keys) => `Use ${keys.join(", ")}.`,
  notAnObject?: string,
): v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  const keys = Object.keys(entries);
  const unknownKey = (value: object): string | undefined => Object.keys(value).find((key) => !keys.includes(key));
  return v.pipe(
    anyObject(notAnObject),
    v.check(
      (value) => unknownKey(value) === undefined,
      ({ input }) => `has the unknown key "${unknownKey(input)}". ${hint(unknownKey(input) ?? "", keys)}`,
    ),
    v.any(),
    v.object(entries, "is missing. Add it."),
  );
}
