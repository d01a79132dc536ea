import { expect, test } from "vitest";
import { PathIndex } from "../../cli/tui/completion/path-index.ts";

function indexOf(...paths: string[]) {
  const index = new PathIndex();
  for (const path of paths) index.add(path);
  return index;
}

test("a path is found by its letters in order, whatever their case and accents", () => {
  const index = indexOf("docs/Résumé.md", "src/app/[id]/page.tsx", "src/c++/main.cc", "my notes/😀.txt");
  expect(index.search("resume")).toEqual(["docs/Résumé.md"]);
  expect(index.search("RÉSUMÉ")).toEqual(["docs/Résumé.md"]);
  expect(index.search("[id]pg")).toEqual(["src/app/[id]/page.tsx"]);
  expect(index.search("c++")).toEqual(["src/c++/", "src/c++/main.cc"]);
  expect(index.search("😀 notes")).toEqual(["my notes/😀.txt"]);
  expect(index.search("emuser")).toEqual([]);
});

test("each folder is offered once", () => {
  expect(indexOf("a/b/x", "a/c/x", "a/b/y").search("/").sort()).toEqual(
    ["a/", "a/b/", "a/b/x", "a/b/y", "a/c/", "a/c/x"].sort(),
  );
});

test("a file of that name is not crowded out by thousands of shorter paths that merely hold its letters", () => {
  const crowd = Array.from({ length: 5000 }, (_, n) => `m/a/i/n${n}.ts`);
  expect(indexOf(...crowd, "packages/server/main.ts").search("main")[0]).toBe("packages/server/main.ts");
});
