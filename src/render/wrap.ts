import stringWidth from "string-width";

/** Latin letters and the signs of our own screens. For them, the library need not compile its list of emoji. */
const NARROW = /^[ -~\xc0-\xff·…≥≤→█-▏]*$/;

/** In columns of a terminal. */
export function widthOf(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

/** How many of the characters fit in so many columns of a terminal, where some take two. At least one does. */
export function countThatFit(characters: string[], width: number): number {
  let used = 0;
  const count = characters.findIndex((character) => {
    used += character <= "~" ? 1 : widthOf(character);
    return used > width;
  });
  return count < 0 ? characters.length : Math.max(1, count);
}

/** Breaks at spaces, and inside a word only if it is longer than a line. */
export function wrap(text: string, width: number): string[] {
  const characters = [...text];
  const fitting = characters.slice(0, countThatFit(characters, width)).join("").length;
  if (fitting === text.length) return [text];
  const space = text.lastIndexOf(" ", fitting);
  // A cut inside a word must not leave a CI runner's `::command` at the start of a line.
  const rest = space > 0 ? text.slice(space + 1) : text.slice(fitting).replace(/^::/, ": :");
  return [text.slice(0, space > 0 ? space : fitting), ...wrap(rest, width)];
}

/** A command as lines that a POSIX shell puts together again. Windows' shells differ in that, so there it stays whole. */
export function commandLines(command: string, width: number): string[] {
  if (process.platform === "win32") return [`  ${command}`];
  const lines: string[] = [];
  let line = " ";
  // A flag stays with its value.
  for (const word of command.match(/(?:--[a-z]+ )?(?:'[^']*'|\\'|\S)+/g) ?? []) {
    if (widthOf(`${line} ${word} \\`) > width) {
      lines.push(`${line} \\`);
      line = " ";
    }
    line += " ";
    let isQuoted = false;
    for (const character of word.match(/'\\''|./gsu) ?? []) {
      // A word that is longer than a line: a backslash works only outside quotes.
      if (widthOf(`${line}${character}'\\`) > width) {
        lines.push(`${line}${isQuoted ? "'" : ""}\\`);
        line = isQuoted ? "'" : "";
      }
      line += character;
      if (character === "'") isQuoted = !isQuoted;
    }
  }
  return [...lines, line];
}
