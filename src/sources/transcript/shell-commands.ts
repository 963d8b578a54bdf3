/** What a Bash or PowerShell command does, as far as its text shows. */

import { withLatest } from "../../util/searches.js";

const LONGEST_CHECKED = 2000;

const READING_COMMAND =
  /^\s*(?:cat|nl|bat|head|tail|less|grep|egrep|fgrep|rg|ag|ls|tree|find|fd|wc|sort|uniq|cut|jq|file|stat|du|pwd|cd|echo|diff|sed -n|git (?:log|show|diff|status|blame|grep|ls-files))(?:\s|$)/;
const READING_CMDLET =
  /^\s*(?:Get-(?:Content|ChildItem|Item|Location)|(?:Select|Sort|Measure)-Object|Select-String|Test-Path|Set-Location|Format-\w+|Write-(?:Host|Output)|gc|gci|sls|dir)(?:\s|$)/i;
/** In double quotes, `$` and a backtick can run a command. */
const QUOTED = /'[^']*'|"[^"$`]*"/g;
/** Up to the next `&&`, `||`, `|`, `;` or line end that is not quoted. */
const PART = new RegExp(String.raw`((?:[^'"&|;\n]+|${QUOTED.source}|['"]|&(?!&))*)(?:&&|\|\|?|[;\n])?`, "y");
const JOINT = /&&|\|\||[;\n]/;
const DROPPED_ERRORS = /2>(?:&1|\/dev\/null|\$null)/g;
const WRITES = /[>`]|\$\(|\s-(?:delete|exec)\b/;
const LIMITS =
  /(?:^|[\s|;&("'])(?:head|tail)(?:\s|$|["')])|\bsed -n\b|\| *(?:grep|rg|Select-String)\s|\s--?(?:tail|head|first|last|totalcount|max-count)\b/i;

/** A word that runs no command of its own. */
const WORD = String.raw`(?:"(?:[^"\x60$\n]|\$(?!\())*"|'[^'\n]*'|[^\s;&|<>()"'\x60])+`;
const THEN = String.raw`(?: \d?>(?:/dev/null|\$null|&\d))*[ \t]*(?:&&|\|\||;|\r?\n)`;
/** What only prepares the command proper: a folder, a variable, an option, a heading, a comment. */
const PREAMBLE = new RegExp(
  String.raw`\s*(?:${[
    String.raw`\(?(?:cd|pushd|chdir|Set-Location|Push-Location)(?: +(?:"?\$\([^()\n]*\)[^\s;&|]*|${WORD}))*${THEN}`,
    String.raw`(?:set|source|\.|sleep|exit|echo|Write-Host|Write-Output)(?: +${WORD})*${THEN}`,
    String.raw`(?:export )?\w+=(?:${WORD})?(?:${THEN}|(?= +\S))`,
    String.raw`\$[\w:]+ *= *${WORD}${THEN}`,
    String.raw`#[^\n]*\n`,
  ].join("|")})\s*`,
  "iy",
);

/** Whether each part of it is a known reader. */
export const onlyReadsFiles = withLatest((command: string): boolean => {
  if (command.length > LONGEST_CHECKED) return false;
  // Most commands fail at their first parts, so the parts are found one by one.
  for (let from = 0; from < command.length; from = PART.lastIndex) {
    PART.lastIndex = from;
    const part = (PART.exec(command) as RegExpExecArray)[1] as string;
    if (!READING_COMMAND.test(part) && !READING_CMDLET.test(part) && part.trim() !== "") return false;
  }
  return !WRITES.test(command.replace(QUOTED, "''").replace(DROPPED_ERRORS, ""));
});

/** Whether it keeps only some lines of an output. */
export function limitsOutput(command: string): boolean {
  return LIMITS.test(command);
}

/** Whether it runs more than one pipeline. What follows a here-document's start is taken for its text. */
export function isCompound(command: string): boolean {
  const label = commandLabel(command).trimEnd();
  const start = label.includes("<<") ? label.slice(0, label.indexOf("<<")) : label;
  return JOINT.test(start) && JOINT.test(start.replace(/'[^']*'|"[^"]*"/g, "''"));
}

/** The command from its first part that does something. */
export const commandLabel = withLatest((command: string): string => {
  const head = command.slice(0, LONGEST_CHECKED).replace(/\s\\\r?\n\s*/g, " ");
  let start = 0;
  PREAMBLE.lastIndex = 0;
  while (PREAMBLE.test(head) && PREAMBLE.lastIndex < head.length) start = PREAMBLE.lastIndex;
  return head.slice(start).trimStart();
});
