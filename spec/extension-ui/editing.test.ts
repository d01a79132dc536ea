import { expect, test } from "vitest";
import { withExtension } from "./project.ts";

test("a custom editor submits, aborts and runs shortcuts, and its draft survives its failure", async () => {
  const { terminal, server } = await withExtension(
    `class Shouting extends pkg.CustomEditor {
      handleInput(data) {
        if (data === "!") throw new Error("too loud");
        super.handleInput(data.length === 1 ? data.toUpperCase() : data);
      }
    }
    pi.registerShortcut("f5", { handler: ({ ui }) => ui.notify("draft is " + ui.getEditorText()) });
    pi.on("session_start", (_, { ui }) => {
      ui.setEditorText("kept ");
      ui.setWorkingMessage("Brewing");
      ui.setEditorComponent((...given) => new Shouting(...given));
    });`,
    { script: [{ text: "Slow", hangAfter: 1 }] },
  );
  terminal.submit("hello");
  expect((await server.request(0)).messages.at(-1)!.text).toBe("kept HELLO");
  await terminal.shows("Brewing");
  terminal.press("Escape");
  await terminal.shows("Aborted");
  terminal.type("ab");
  terminal.press("F5");
  await terminal.shows("draft is AB");
  terminal.type("!cd");
  await terminal.shows(/too\s+loud.*\n ABcd/s);
});

test("listeners change or swallow input, and a provider completes on top of the built-in one", async () => {
  const { terminal } = await withExtension(
    `pi.on("session_start", (_, { ui }) => {
      ui.onTerminalInput((data) => data === "x" ? { consume: true } : data === "y" ? { data: "z" } : undefined);
      ui.addAutocompleteProvider((below) => ({
        applyCompletion: (...given) => below.applyCompletion(...given),
        async getSuggestions(lines, ...rest) {
          if (lines[0].startsWith("/")) throw new Error("no slashes");
          return lines[0].endsWith("#") ? { prefix: "#", items: [{ value: "#42", label: "The answer" }] } : null;
        },
      }));
    });`,
  );
  terminal.type("axy #");
  await terminal.shows("The answer");
  terminal.press("Tab");
  await terminal.shows(/^ az #42/m);
  terminal.type("\x15/mode");
  await terminal.shows(/no\s+slashes.*Choose a model/s);
});
