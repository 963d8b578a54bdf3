import { parseAst } from "rolldown/parseAst";
import { expect, test } from "vitest";
import { plainForms } from "../scripts/plain-forms.js";

const rewritten = (code) => plainForms.transform.call({ parse: parseAst }, code, "a.js");
const resultOf = (code) => new Function(`${code}; return result;`)();

test.each([
  ["const a = { x: 1, y: 2 }; const result = { ...a, y: 3 }", { x: 1, y: 3 }],
  ["const [a, b] = [(0, 1), { ...{ x: 2 }, y: 3 },]; const result = [a, b]", [1, { x: 2, y: 3 }]],
  ["let [a, b] = [/* , ] */ 'é😀', 2], c = 3; const result = [a, b, c]", ["é😀", 2, 3]],
  ["const result = []; for (let [a, b] = [0, 2]; a < b; a++) result.push(a)", [0, 1]],
])("the bundler's rewriting keeps the meaning of %s", (code, result) => {
  expect(rewritten(code)).not.toBe(code);
  expect(resultOf(rewritten(code))).toEqual(result);
});

test.each([
  "let a = 1, b = 2; [a, b] = [b, a]",
  "const [a, b] = [...[1, 2]]",
  "const [a, b = 2] = [1, undefined]",
  "const [a, b] = [1]",
])("it leaves %s alone", (code) => {
  expect(rewritten(code)).toBe(code);
});
