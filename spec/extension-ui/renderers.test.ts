import { test } from "vitest";
import { call, withExtension } from "./project.ts";

test("tools, messages, entries and Markdown are drawn by their extension, or as usual where it throws", async () => {
  const { terminal } = await withExtension(
    `const text = (words) => new tk.Text(words, 0, 0);
    const tool = { description: "d", parameters: { type: "object" }, execute: async () => ({ content: [{ type: "text", text: "plain result" }] }) };
    pi.registerTool({ ...tool, name: "good", renderCall: ({ n }) => text("call " + n),
      renderResult: (_, { expanded }, theme, { keyText }) => text(expanded ? "all of it" : "press " + keyText("app.tools.expand")) });
    pi.registerTool({ ...tool, name: "bad", renderResult() { throw new Error("renderer broke"); } });
    pi.registerToolRenderer((name, next) => name === "bash" ? { renderCall: () => text("shell work") } : next());
    pi.registerMessageRenderer("note", ({ content }) => text("message " + content));
    pi.registerEntryRenderer("mark", ({ data }) => text("entry " + data));
    pi.registerMarkdownTransformer((markdown) => markdown.replace("colour", "hue"));
    pi.on("session_start", () => {
      pi.sendMessage({ customType: "note", content: "one", display: true });
      pi.appendEntry("mark", "two");
    });`,
    { script: [call("good", { n: 3 }), call("bad"), call("bash", { command: "true" }), { text: "A fine colour" }] },
  );
  terminal.resize(80, 50);
  terminal.submit("go");
  await terminal.shows(
    "A fine hue",
    /message one.*entry two.*call 3.*press ctrl\+o.*plain result.*shell work/s,
    /extension\.ts.*renderer\s+broke/s,
  );
  terminal.press("C-o");
  await terminal.shows("all of it");
});

test("the widget classes draw, and a dialog among them answers", async () => {
  const { terminal } = await withExtension(
    `pi.registerCommand("gallery", { handler: async (_, { ui }) => ui.notify("chose " + await ui.custom((tui, theme, keys, done) => {
      const call = new pkg.ToolExecutionComponent("bash", "1", { command: "make" }, {}, undefined, tui, ".");
      call.updateResult({ content: [{ type: "text", text: "built" }], isError: false });
      const dialog = new pkg.ExtensionSelectorComponent("Which", ["left", "right"], done, done);
      const loader = new pkg.BorderedLoader(tui, theme, "Loading");
      const facts = [pkg.getLanguageFromPath("a/b.py"), pkg.truncateToVisualLines("1\\n2\\n3", 2, 9).skippedCount, pkg.highlightCode("let a", "js")];
      const parts = [
        new pkg.UserMessageComponent("asked"),
        new pkg.AssistantMessageComponent({ content: [{ type: "text", text: "answered" }] }),
        call, loader, new tk.Text(pkg.renderDiff("-1 a b c\\n+1 a b d")), new tk.Text(facts.join(" ")), dialog,
      ];
      return { render: (width) => parts.flatMap((part) => part.render(width)), handleInput: (data) => dialog.handleInput(data), dispose: () => loader.dispose() };
    })) });`,
  );
  terminal.resize(80, 50);
  terminal.submit("/gallery");
  await terminal.shows(/asked.*answered.*make.*built.*Loading.*\+1 a b d.*python 1 let a.*Which/s);
  await terminal.showsInColour("\x1b[7md");
  terminal.press("Down", "Enter");
  await terminal.shows("chose right");
});

test("pi-tui is not loaded for an extension that does not use it", async () => {
  const { terminal } = await withExtension(
    `pi.on("session_start", (_, { ui }) => ui.setWidget("w", () => ({
      render: () => ["loaded: " + Object.keys(process.getBuiltinModule("module")._cache).filter((path) => /pi-(tui|widgets)/.test(path)).length],
    })));`,
  );
  await terminal.shows("loaded: 0");
});
