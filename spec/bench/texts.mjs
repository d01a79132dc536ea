export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** About 55 bytes a line. */
export const source = (lines, seed) =>
  times(lines, (n) => `export const value${seed}_${n} = compute("item ${n}", ${(n * 7919) % 997});\n`).join("");

/** About 300 bytes a section. */
export const markdown = (sections) =>
  times(
    sections,
    (n) =>
      `## Step ${n}\n\nChange **one** thing in \`file${n}.ts\`, then run the tests again.\n\n\`\`\`ts\n${source(4, n)}\`\`\`\n\n`,
  ).join("");
