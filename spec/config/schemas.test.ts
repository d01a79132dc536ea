import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { McpFile } from "../../actors/mcp/config-schema.ts";
import { Settings } from "../../actors/workspace/config/settings.ts";
import { KeybindingsFile } from "../../cli/tui/input/keybindings-schema.ts";
import { ThemeFile } from "../../cli/tui/theme/theme-file.ts";
import { ModelsFile } from "../../providers/catalogue/models-file.ts";

const PUBLISHED = {
  settings: Settings,
  models: ModelsFile,
  keybindings: KeybindingsFile,
  theme: ThemeFile,
  mcp: McpFile,
};

// After a change to a schema: npx vitest run spec/config/schemas --update
test.each(Object.entries(PUBLISHED))(
  "the published schema of %s is the one that reprise checks",
  async (name, schema) => {
    const about = { $schema: "http://json-schema.org/draft-07/schema#", title: `reprise ${name}` };
    // Editors read these two, and then accept the comments and commas that reprise does.
    const dialect = { allowComments: true, allowTrailingCommas: true };
    const published = `${JSON.stringify({ ...about, ...dialect, ...schema }, null, 2)}\n`;
    await expect(published).toMatchFileSnapshot(`../../docs/schemas/${name}.schema.json`);
  },
);

test("the manual names every setting", () => {
  const manual = readFileSync("docs/settings.md", "utf8");
  const namesIn = ({ properties }, prefix = "") =>
    Object.entries(properties).flatMap(([name, field]) =>
      field.properties ? namesIn(field, `${prefix}${name}.`) : prefix + name,
    );
  expect(namesIn(Settings).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
