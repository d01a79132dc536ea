import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked, type Token } from "marked";
import { expect, test } from "vitest";

const pagesIn = (folder: string) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : []));

function tokensOf(page: string) {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => void tokens.push(token));
  return tokens;
}

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .filter((token) => token.type === "heading")
    .map(({ text }) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

const linksOf = (page: string) =>
  tokensOf(page)
    .filter((token) => (token.type === "link" || token.type === "image") && !URL.canParse(token.href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, file: path ? join(dirname(page), path) : page, anchor };
    });

test.each([...pagesIn("."), ...pagesIn("docs")])("every relative link and anchor in %s resolves", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken.map(({ href }) => href)).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(pagesIn("docs").filter((page) => !linked.includes(page))).toEqual([]);
});
