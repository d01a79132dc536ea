// Generated projects with planted faults, for real test runners and compilers. `faults` must all be in the result.
const TESTS = 600;
const FAILING = [97, 281, 433];
const SUBJECTS = ["parser", "router", "cache", "session", "upload", "invoice"];
const CLAIMS = [
  "keeps the order",
  "reports an error",
  "fails on bad input",
  "handles no items",
  "times out",
  "retries",
];

const range = (length, each) => Array.from({ length }, (_, n) => each(n));
const title = (n) => `${SUBJECTS[n % 6]} ${CLAIMS[Math.floor(n / 6) % 6]} in case ${n}`;
const name = (n) => title(n).replaceAll(" ", "_");
/** What the code under test gives, where `n` is expected. */
const actual = (n) => (FAILING.includes(n) ? 770_000 + n : n);
const tests = (each) => range(TESTS, each).join("\n");
const faultsBy = (naming) => FAILING.flatMap((n) => [naming(n), String(actual(n))]);

const script = (header, word) => ({
  files: {
    "a.test.js": `${header}\n${tests((n) => `${word}("${title(n)}", () => {\n  assert.equal(${actual(n)}, ${n});\n});`)}`,
  },
  faults: faultsBy(title),
});
const ASSERT = 'const assert = require("node:assert/strict");';

const python = (header, check) => ({
  files: { "test_a.py": `${header}\n${tests((n) => `    def test_${name(n)}(self):\n        ${check(n)}\n`)}` },
  faults: faultsBy(name),
});

/** Sources that each draw warnings. Three also use a name that does not exist. */
const sources = (path, text) => ({
  files: Object.fromEntries(range(60, (n) => [path(n), text(n, n % 20 === 9 ? `missing_${n}` : "0")])),
  faults: [9, 29, 49].flatMap((n) => [`missing_${n}`, path(n)]),
});
const withFiles = (project, files) => ({ ...project, files: { ...project.files, ...files } });

const CARGO = { "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n' };
/** Maven 3.8 gives an ancient version of this to any plug-in that names none. */
const UTILS =
  "<dependency><groupId>org.codehaus.plexus</groupId><artifactId>plexus-utils</artifactId><version>3.5.1</version></dependency>";
const plugin = (id, version) =>
  `<plugin><artifactId>maven-${id}-plugin</artifactId><version>${version}</version><dependencies>${UTILS}</dependencies></plugin>`;
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.1")}${plugin("compiler", "3.13.0")}${plugin("surefire", "3.5.2")}</plugins></build></project>`;
const junit = (part) =>
  `class Part${part}Test {\n${range(5, (at) => {
    const n = 5 * part + at;
    return `@org.junit.jupiter.api.Test void ${name(n)}() { org.junit.jupiter.api.Assertions.assertEquals(${n}, ${actual(n)}); }`;
  }).join("\n")}\n}`;

export const PROJECTS = {
  "node --test": script(`${ASSERT} const { test } = require("node:test");`, "test"),
  "jest --verbose": script(ASSERT, "test"),
  "mocha a.test.js": script(ASSERT, "it"),
  "vitest run --reporter=verbose": script('import { assert, test } from "vitest";', "test"),
  "pytest -v": python("class TestAll:", (n) => `assert ${actual(n)} == ${n}`),
  "python3 -m unittest -v": python(
    "import unittest\nclass All(unittest.TestCase):",
    (n) => `self.assertEqual(${actual(n)}, ${n})`,
  ),
  "cargo test": {
    files: { ...CARGO, "src/lib.rs": tests((n) => `#[test]\nfn ${name(n)}() { assert_eq!(${actual(n)}, ${n}); }`) },
    faults: faultsBy(name),
  },
  "mvn -B test": {
    files: {
      "pom.xml": POM,
      ...Object.fromEntries(range(TESTS / 5, (n) => [`src/test/java/Part${n}Test.java`, junit(n)])),
    },
    faults: faultsBy(name),
  },
  "make -k": withFiles(
    sources(
      (n) => `part${n}.c`,
      (n, value) =>
        `int part${n}(int size, unsigned limit, int flags) {\n  int spare;\n  if (size < limit) return ${value};\n}\n`,
    ),
    { Makefile: `CFLAGS = -Wall -Wextra\nall: ${range(60, (n) => `part${n}.o`).join(" ")}\n` },
  ),
  "g++ -c main.cpp": {
    files: {
      "main.cpp":
        "#include <algorithm>\n#include <iostream>\n#include <list>\nstruct Item {};\nint main() {\n  std::list<Item> items;\n  std::sort(items.begin(), items.end());\n  std::cout << items.front();\n  return missing_name;\n}\n",
    },
    faults: ["main.cpp:7", "main.cpp:8", "missing_name"],
  },
  "cargo build": withFiles(
    sources(
      (n) => `src/part${n}.rs`,
      (n, value) => `use std::collections::HashMap;\nuse std::fmt;\npub fn part${n}() -> i32 {\n    (${value})\n}\n`,
    ),
    { ...CARGO, "src/lib.rs": range(60, (n) => `pub mod part${n};`).join("\n") },
  ),
  "javac -Xlint:all *.java": sources(
    (n) => `Part${n}.java`,
    (n, value) =>
      `import java.util.*;\nclass Part${n} {\n  int size() {\n    List items = new ArrayList();\n    items.add(1);\n    return ${value};\n  }\n}\n`,
  ),
  "eslint .": withFiles(
    sources(
      (n) => `part${n}.js`,
      (n, value) => `${range(5, (at) => `var spare${at} = ${n};`).join("\n")}\nexport default ${value};\n`,
    ),
    {
      "eslint.config.mjs":
        'export default [{ rules: { "no-var": "warn", "no-unused-vars": "warn", "no-undef": "error" } }];',
    },
  ),
};
