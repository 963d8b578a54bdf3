/** Changes single keys of a `settings.json`, and leaves every other byte as it was typed. */

import { applyEdits, findNodeAtLocation, modify, type Node, parseTree } from "jsonc-parser";
import type { Edit } from "../report/change.js";
import { UserError } from "../util/errors.js";
import { writeWholeFile } from "./io/whole-file.js";
import { UserFile } from "./user-file.js";

const BOM = "\ufeff";

export class SettingsFile extends UserFile {
  private readonly bom: string = "";
  private text = "{}\n";

  /** No message quotes the file, since `env` can hold secrets. */
  constructor(path: string) {
    super(path);
    const bytes = this.read();
    if (!bytes) return;
    try {
      const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
      this.bom = text.startsWith(BOM) ? BOM : "";
      if (text.trim() !== "") this.text = text.slice(this.bom.length);
      if (this.isObject([])) return;
    } catch {}
    throw new UserError(
      `${path}: it is not a JSON object in UTF-8, so it was left alone. Correct it first: Claude Code allows no comments and no trailing commas.`,
    );
  }

  valueAt(key: readonly string[]): unknown {
    return key.reduce(
      (value, name) => (value && Object.hasOwn(value, name) ? value[name] : undefined),
      JSON.parse(this.text),
    );
  }

  change(edits: readonly Edit[]): void {
    for (const { key, after } of edits) {
      const parent = key.slice(0, -1);
      if (!this.isObject(parent))
        throw new UserError(
          `${this.path}: "${parent.join(".")}" is not an object, so the file was left alone. Correct it first.`,
        );
      this.text = edited(this.text, key, after);
      if (!this.holds(key, after))
        throw new UserError(
          `${this.path}: it has "${key.join(".")}" or its parent twice, so it was left alone. Remove one.`,
        );
    }
  }

  save(): void {
    writeWholeFile(this.path, ".", [this.bom + this.text]);
  }

  private isObject(key: readonly string[]): boolean {
    const value = this.valueAt(key);
    return typeof value === "object" && value !== null && !Array.isArray(value);
  }
}

/** The library's own formatting would also lay out the neighbouring lines anew. */
function edited(text: string, key: readonly string[], value: unknown): string {
  const root = parseTree(text) as Node;
  const parent = findNodeAtLocation(root, key.slice(0, -1));
  const [first, second] = parent?.children ?? [];
  const isNew = findNodeAtLocation(root, [...key]) === undefined;
  if (parent && !isNew && value === undefined && !second) return replaced(text, parent, "{}");
  if (!parent || !isNew) return applyEdits(text, modify(text, [...key], value, {}));
  const property = `${JSON.stringify(key.at(-1))}: ${JSON.stringify(value)}`;
  const gapBefore = (node: Node | undefined): string | undefined =>
    node && /\r?\n[ \t]*$/.exec(text.slice(0, node.offset))?.[0];
  const last = parent.children?.at(-1);
  if (first && last)
    return replaced(text, { offset: last.offset + last.length, length: 0 }, `,${gapBefore(last) ?? " "}${property}`);
  const outer = parent === root ? (/\r?\n/.exec(text)?.[0] ?? "\n") : gapBefore(parent.parent);
  const step = gapBefore(root.children?.[0])?.replace(/\r?\n/, "") || "  ";
  return replaced(text, parent, outer ? `{${outer}${step}${property}${outer}}` : `{ ${property} }`);
}

function replaced(text: string, { offset, length }: Pick<Node, "offset" | "length">, content: string): string {
  return applyEdits(text, [{ offset, length, content }]);
}
