/** Names for commands and URLs that are safe to share. Only what is known to be harmless is kept. */

/** Shell syntax and commands that only print or prepare: the name comes from a later part. */
const NO_PROGRAM = /^(?:for|foreach|case|select|function|done|fi|esac|cd|export|set|echo|printf|read|\[\[?|test|\})$/i;
/** What stands before the program. */
const PREFIX = /^(?:\w+=.*|if|elif|then|else|while|until|do|!|\{|sudo|env|time|nohup|exec|timeout|\d+[smh]?)$/s;
const PROGRAM = /^[\w.~/\\: +-]*\w$/;
const WITH_SUBCOMMANDS =
  /^(?:git|gh|glab|npm|pnpm|yarn|npx|bunx?|deno|docker|podman|kubectl|helm|cargo|go|make|just|pip3?|uvx?|poetry|conda|dotnet|mvn|gradlew?|terraform|aws|az|gcloud|brew|apt(?:-get)?|systemctl|swift|flutter|composer|bundle|rails|rake|mix|claude)$/;
/** Subcommands that take one more. */
const GROUPS = /^(?:run|compose|pr|issue|repo|stash|worktree)$/;
const SUBCOMMAND = /^[a-z][a-z:_-]{0,29}$|^[a-z:]*e2e$/;
/** Their operands are files, and their flags take no secrets. */
const FILE_READERS = /^(?:cat|nl|bat|head|tail|less|ls|tree|wc|du|stat|file|diff|Get-Content|Get-ChildItem|gc|gci)$/i;
/** The same, but for the first operand, which is a pattern or a script. */
const SEARCHERS = /^(?:[ef]?grep|rg|ag|sed|awk|jq)$/;
const PATH_CHARACTERS = /^[\p{L}\p{N}_.~/\\*+ [\]-]+$/u;
const URL_START = /^[a-z][a-z+]+:\/\//i;
const DRIVE = /^[A-Za-z]:(?=[\\/])/;
const FOLDER = /^(?:~|\.\.?)?[\\/]|[\\/]$/;
const FILE_ENDING =
  /\.(?:[cm]?[jt]sx?|jsonl?|py|ipynb|rb|go|rs|java|kt|swift|c|h|cc|cpp|hpp|cs|csproj|sln|php|sh|ps1|bat|sql|mdx?|txt|log|out|csv|tsv|ya?ml|toml|ini|cfg|conf|env|lock|xml|html?|s?css|vue|svelte|tex|pdf|png|jpe?g|svg|zip|gz|tar|db|diff|patch|tf|proto)$/i;
/** A comment, a quoted text, an operator, or a run of other characters. A quote that is not closed matches last. */
const TOKEN = /#[^\n]*|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|<>()`'"\\])+|<<|\d?[<>]+&?|[;&|()`\n]|['"]/gs;
const ENDS = ["<<", "'", '"'];
const SEPARATORS = ";&|()`\n";
const SUBSTITUTION = /\$\([^()]*\)/g;
/** A long run of letters and digits, a UUID, or a key with its value. */
const SECRET_PART = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}|(?:[\da-f]{4}-){4}|=/i;
/** A key in base64 can start with a slash, too. */
const BASE64 = /^(?=.*[a-z])(?=.*[A-Z].*[A-Z].*[A-Z].*[A-Z].*[A-Z])(?=.*[\d+])[A-Za-z\d+/]{20,}$/;
const MOST_PATHS = 4;

/** The words of the first part that runs a program, from that program on. */
function wordsOf(command: string): string[] {
  let first: string[] | undefined;
  for (const part of partsOf(command.replace(SUBSTITUTION, "$"))) {
    const words = withoutPrefix(part);
    if (isProgram(words) && !NO_PROGRAM.test(words[0] as string)) return words;
    if (!first && isProgram(part)) first = part;
  }
  return first?.slice(0, 1) ?? [];
}

/** One by one, since the first is mostly enough. */
function* partsOf(text: string): Generator<string[]> {
  let part: string[] = [];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const token = match[0];
    if (token[0] === "#") continue;
    // What follows is a document's text or a list of values, or cannot be told from quoted text.
    if (ENDS.includes(token) || (token === "(" && /[=@$]/.test(text[match.index - 1] ?? ""))) break;
    if (token.length > 1 || !SEPARATORS.includes(token)) part.push(token);
    else if (part.length > 0) {
      yield part;
      part = [];
    }
  }
  yield part;
}

function withoutPrefix(words: string[]): string[] {
  const start = words.findIndex((word) => !PREFIX.test(word));
  return start < 0 ? [] : words.slice(start);
}

/** In quotes, only a path is one: PowerShell can start with any text. */
function isProgram([first = ""]: string[]): boolean {
  const word = unquoted(first);
  return PROGRAM.test(word) && !word.startsWith("-") && (word === first || FOLDER.test(word.replace(DRIVE, "")));
}

function unquoted(word: string): string {
  return word.replace(/['"]/g, "");
}

function bareName(program: string): string {
  return unquoted(program).replace(/^.*[\\/]|\.exe$/gi, "");
}

function subcommandsOf([program = "", ...rest]: string[]): string[] {
  const name = bareName(program);
  if (/^python[\d.]*$/.test(name)) return rest[0] === "-m" && /^[a-z_.]+$/.test(rest[1] ?? "") ? rest.slice(0, 2) : [];
  const [first = "", second = ""] = name === "git" && rest[0] === "-C" ? rest.slice(2) : rest;
  if (!WITH_SUBCOMMANDS.test(name) || !SUBCOMMAND.test(first)) return [];
  return GROUPS.test(first) && SUBCOMMAND.test(second) ? [first, second] : [first];
}

/** Such as `npm run test`. Null if the command shows none. */
export function programOf(command: string): string | null {
  const words = wordsOf(command);
  const [first] = words;
  if (first === undefined || PREFIX.test(first) || NO_PROGRAM.test(first)) return null;
  return [bareName(first), ...subcommandsOf(words)].join(" ");
}

/** The program, its subcommands, and the paths and URLs among its operands. */
export function commandName(command: string): string | null {
  const words = wordsOf(command);
  const [program, ...rest] = words;
  if (program === undefined) return null;
  const isSearcher = SEARCHERS.test(bareName(program));
  const takesFiles = isSearcher || FILE_READERS.test(bareName(program));
  const operands = rest.filter((word, place) => {
    const before = rest[place - 1] ?? "";
    if (/^-|^\d*(?:[<>]|$)/.test(word) || before.includes(">")) return false;
    // After another program's flag, it may be that flag's value.
    return takesFiles || !/^-(?!-$)/.test(before) || URL_START.test(unquoted(word));
  });
  const places = (isSearcher ? afterPattern(operands, words) : operands).flatMap(
    (word) => placeIn(unquoted(word), takesFiles && !isSearcher) ?? [],
  );
  return [unquoted(program), ...subcommandsOf(words), ...places.slice(0, MOST_PATHS)].join(" ");
}

/** A searcher's operands that cannot be its pattern. */
function afterPattern(operands: string[], [program = "", ...rest]: string[]): string[] {
  if (rest.some((word) => /^(?:-\w*e|--(?:regexp|expression|arg\w*))$/.test(word))) return [];
  // A flag's value can stand first, and these scripts look like folders.
  const hasScript = /^(?:sed|awk)$/.test(bareName(program));
  return operands.slice(1).filter((word) => !hasScript || FILE_ENDING.test(unquoted(word)));
}

function placeIn(word: string, isFile: boolean): string | null {
  if (URL_START.test(word)) return urlName(word);
  const path = word.replace(DRIVE, "");
  if (!PATH_CHARACTERS.test(path)) return null;
  if (isFile) return word;
  // A sentence can start with a slash command, or end in a file's name.
  if (path.includes(" -") || (path.includes(" ") && path === word && !/^\S*[\\/]\S*[\\/]/.test(path))) return null;
  const isPath = (FOLDER.test(path) && !BASE64.test(path)) || FILE_ENDING.test(path);
  return isPath ? withoutTokens(word) : null;
}

/** A path that a tool was given, which can also be that of a request. */
export function pathName(text: string): string | null {
  return URL_START.test(text) ? urlName(text) : withoutTokens(text.replace(/[?#].*/s, ""));
}

/** Without user, password, query or fragment. Null for what is no URL. */
export function urlName(text: string): string | null {
  if (!URL.canParse(text)) return null;
  const { protocol, host, pathname } = new URL(text);
  // With a slash in a password, the user is taken for the host.
  if (host === "" || /^[^/]*\/\/[^/@]*:[^@]*[/?#\\].*@/.test(text)) return null;
  return `${protocol}//${host}${withoutTokens(pathname.replace(/;.*/, ""))}`;
}

/** Webhooks and share links have their secret in the path. */
function withoutTokens(path: string): string {
  return path.replace(/[^\\/]+/g, (part) => (SECRET_PART.test(part) ? "…" : part));
}
