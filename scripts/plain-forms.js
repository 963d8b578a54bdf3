// A plugin for the bundler. It writes two forms of syntax in a way that means the same, and that V8 runs faster.

/**
 * In Node 20, each `{ ...a, more }` gets a hidden class of its own, which slows down all code that reads it. After a spread
 * of nothing, such objects share one.
 */
function spreadEdits({ type, properties }) {
  const first = type === "ObjectExpression" && properties.length > 1 && properties[0];
  // The bundler would drop a plain `undefined`.
  return first?.type === "SpreadElement" ? [[first.start, first.start, "...globalThis.undefined, "]] : [];
}

/** `const [a, b] = [x, y]` makes an array and an iterator, until the optimiser has seen it. */
function pairEdits({ type, id, init }, code) {
  if (type !== "VariableDeclarator" || id.type !== "ArrayPattern" || init?.type !== "ArrayExpression") return [];
  const [names, values] = [id.elements, init.elements];
  const isPlain = (value) => value && !["SpreadElement", "ArrowFunctionExpression"].includes(value.type);
  if (names.length !== values.length || !names.every((name) => name?.type === "Identifier") || !values.every(isPlain))
    return [];
  const nameAt = (place) => code.slice(names[place].start, names[place].end);
  return [
    ...values.map(({ start }, place) => [
      values[place - 1]?.end ?? id.start,
      start,
      `${place > 0 ? "), " : ""}${nameAt(place)} = (`,
    ]),
    [values.at(-1).end, init.end, ")"],
  ];
}

export const plainForms = {
  name: "plain-forms",
  transform(code, id) {
    if (id.includes("node_modules") || !id.endsWith(".js")) return null;
    const edits = [];
    const visit = (node) => {
      if (node?.type) edits.push(...spreadEdits(node), ...pairEdits(node, code));
      for (const child of Object.values(node ?? {})) if (typeof child === "object") visit(child);
    };
    visit(this.parse(code, { preserveParens: true }));
    edits.sort(([a], [b]) => b - a);
    return edits.reduce((text, [from, to, put]) => text.slice(0, from) + put + text.slice(to), code);
  },
};
