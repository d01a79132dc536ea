import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/** The library's cost for each finding grows with the findings of one text. */
const BATCH_CHARS = 1 << 18;
const ADDRESS_WITH_PASSWORD = /^[\w+:]+:\/\/[^:/]+(:[^@]+@)/;

/** A comment in a file that the model read must not switch the search off. */
const SCANNERS = rules.filter(({ meta }) => meta.type === "scanner" && !meta.id.endsWith("filter-comments"));

async function shapesIn(content: string): Promise<string[]> {
  const { messages } = await lintSource({
    source: { content, filePath: "session.txt", contentType: "text" },
    options: { noPhysicFilePath: true, config: { rules: SCANNERS.map((rule) => ({ id: rule.meta.id, rule })) } },
  });
  return messages.map(({ data = {}, range }) => {
    // Some rules' ranges begin at the name before the secret, so what they quote is used where it is there.
    const near = content.slice(range[0], range[1] + 200);
    const quoted = Object.values(data).filter((text) => typeof text === "string" && near.includes(text)) as string[];
    const found = quoted.sort((a, b) => b.length - a.length)[0] ?? content.slice(...range);
    return ADDRESS_WITH_PASSWORD.exec(found)?.[1] ?? found;
  });
}

/** The secrets of well-known shapes in these texts. Of an address, that is `:password@`. */
export async function secretsOfKnownShapes(texts: Iterable<string>): Promise<string[]> {
  const found: string[] = [];
  let batch = "";
  for (const text of texts) {
    batch += `\n${text}`;
    if (batch.length < BATCH_CHARS) continue;
    found.push(...(await shapesIn(batch)));
    batch = "";
  }
  return found.concat(await shapesIn(batch));
}
