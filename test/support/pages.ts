import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const pagesIn = (root) => [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(root, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

/** The links of the pages under `root` that lead to no file, or to no heading. */
export function deadLinks(root) {
  const textOf = (path) => readFileSync(join(root, path), "utf8");
  const anchorsIn = (path) =>
    [...textOf(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  return pagesIn(root).flatMap((page) =>
    [...textOf(page).matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(join(root, path)) && (!anchor || anchorsIn(path).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
}
