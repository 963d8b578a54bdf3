import { asObject, asObjects, type Json } from "../facts/values.js";

export type Scalar = string | number | boolean;
export type AttributeMap = Map<string, Scalar>;

/** Stands for a value that is there but is no scalar, so that it reads as bad and not as absent. */
const UNUSABLE = Number.NaN;

export function attributeMap(list: unknown): AttributeMap {
  const map: AttributeMap = new Map();
  if (!Array.isArray(list)) return map;
  for (const item of list as ({ key?: unknown; value?: unknown } | null)[]) {
    if (typeof item?.key === "string") map.set(item.key, scalarOf(item.value));
  }
  return map;
}

/** The content of an `AnyValue`, from JSON or from protobuf. */
export function scalarOf(value: unknown): Scalar {
  const any = asObject(value);
  if (!any) return UNUSABLE;
  // Decoded protobuf has a default in every field, and `kind` names the one that is set.
  const content =
    typeof any.kind === "string"
      ? any[any.kind]
      : (any.stringValue ?? any.intValue ?? any.doubleValue ?? any.boolValue);
  if (typeof content === "string" || typeof content === "number" || typeof content === "boolean") return content;
  return longValue(content) ?? listText(any) ?? UNUSABLE;
}

/** protobufjs decodes 64-bit integers into two halves. */
export function longValue(value: unknown): number | null {
  const { low, high } = asObject(value) ?? {};
  return typeof low === "number" && typeof high === "number" ? high * 2 ** 32 + (low >>> 0) : null;
}

function listText(any: Json): string | null {
  const texts = asObjects(asObject(any.arrayValue)?.values).map((item) => item.stringValue);
  return texts.length > 0 && texts.every((text) => typeof text === "string") ? texts.join(",") : null;
}
