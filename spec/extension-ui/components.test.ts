import { expect, test } from "vitest";
import { withExtension } from "./project.ts";

test("widgets, header, footer, status and title are drawn safely, and a reload takes them away", async () => {
  const { terminal, write } = await withExtension(
    `const rows = (...lines) => () => ({ render: () => lines });
    pi.on("session_start", (_, { ui }) => {
      ui.setWidget("one", ["stale"]);
      ui.setWidget("two", rows("\\x1b]52;c;aGk=\\x07\\x1b[2J\\x1b[31mtwo " + "x".repeat(500)));
      ui.setWidget("one", ["one"]);
      ui.setWidget("under", ["under"], { placement: "belowEditor" });
      ui.setHeader(rows("my header"));
      ui.setStatus("s", "my status");
      ui.setFooter((tui, theme, data) => ({
        render: () => [[data.getGitBranch(), data.getExtensionStatuses().get("s"), tui.terminal.columns].join("|")],
      }));
      ui.setTitle("my title");
    });`,
    { files: { ".git/HEAD": "ref: refs/heads/trunk\n" } },
  );
  await terminal.shows(/my header.*\n one\ntwo x{75}…\n─+\n\n─+\n under\ntrunk\|my status\|80/s);
  expect(await terminal.written()).not.toContain("]52;");
  await terminal.has("pane_title", "my title");

  write("extension.ts", "export default () => {}");
  terminal.submit("/reload");
  await terminal.shows(/Reloaded.*mock-1/s, { not: /my header|my status|two x|under/ });
  await terminal.has("pane_title", "reprise - work");
});

test("what throws is named and removed, and the UI goes on", async () => {
  const { terminal } = await withExtension(
    `const fail = (what) => () => { throw new Error(what + " broke"); };
    pi.on("session_start", (_, { ui }) => {
      ui.setFooter(() => ({ render: fail("footer") }));
      ui.onTerminalInput(fail("listener"));
    });
    pi.registerShortcut("f5", { handler: async ({ ui }) => {
      const result = await ui.custom(() => ({ render: () => ["my panel"], handleInput: fail("panel"), dispose: () => ui.notify("disposed") }));
      await ui.select(7, [{}, null], { timeout: 200 });
      ui.notify("gave " + result);
    } });`,
    { script: [{ text: "Still here" }] },
  );
  terminal.press("F5");
  await terminal.shows("my panel");
  terminal.press("x");
  await terminal.shows("gave undefined");
  terminal.submit("hi");
  const screen = await terminal.shows(
    "Still here",
    /footer\s+broke.*listener\s+broke.*panel\s+broke/s,
    /extension\.ts.*disposed.*mock-1/s,
  );
  expect(screen.match(/\w+(?=\s+broke)/g)).toEqual(["footer", "listener", "panel"]);
});

test("pi-tui's components follow the user's keys and the mouse, and show the real cursor", async () => {
  const { terminal } = await withExtension(
    `pi.registerCommand("pick", { handler: async (_, { ui }) => ui.notify("picked " + await ui.custom((tui, theme, keys, done) => {
      const list = new tk.SelectList(["ant", "bee", "cat"].map((value) => ({ value, label: value })), 5, pkg.getSelectListTheme());
      list.onSelect = ({ value }) => done(value);
      return list;
    })) });
    pi.registerCommand("field", { handler: (_, { ui }) => ui.custom(() => new tk.Input()) });`,
    { files: { "~/.reprise/keybindings.json": '{"tui.select.down": "ctrl+n"}' } },
  );
  terminal.submit("/pick");
  await terminal.shows("bee");
  terminal.press("C-n", "Enter");
  await terminal.shows("picked bee");

  terminal.submit("/pick");
  const row = (await terminal.shows("  cat")).split("\n").indexOf("  cat") + 1;
  terminal.type(`\x1b[<0;4;${row}M\x1b[<0;4;${row}m`);
  await terminal.shows("picked cat");

  terminal.submit("/field");
  await terminal.shows(/^>$/m);
  terminal.type("ab\x1b[Dx");
  await terminal.shows("> axb");
  await terminal.has("cursor_x", "4");
  // This one has no way out of its own.
  terminal.press("C-c", "C-c", "C-c");
  await terminal.hides("> axb");
});

test("an overlay has its place and the keyboard, and gives way to a later question", async () => {
  const { terminal } = await withExtension(
    `let handle;
    pi.registerCommand("over", { handler: (_, { ui }) => {
      let typed = "";
      const handleInput = async (data) => {
        if (data === "?") typed += await ui.confirm("Really", "");
        else if (data === "-") handle.unfocus();
        else typed += data;
        ui.setStatus("bounds", JSON.stringify(handle.getBounds()));
      };
      void ui.custom(() => ({ render: () => ["[" + typed + "]"], handleInput }),
        { overlay: true, overlayOptions: { anchor: "top-right", width: 20 }, onHandle: (given) => { handle = given; } });
    } });`,
  );
  terminal.submit("/over");
  await terminal.shows(/^.{60}\[\]/);
  terminal.type("a?");
  await terminal.shows("Really");
  terminal.press("Enter");
  await terminal.shows(/\[atrue\].*"row":0,"col":60,"width":20,"height":1/s);
  terminal.type("-draft");
  await terminal.shows(/\[atrue\].*\n draft/s);
  terminal.submit("\x15/new");
  await terminal.hides("[atrue]");
});

test("an extension can switch the theme, and the one that it holds follows", async () => {
  const { terminal } = await withExtension(
    `pi.on("session_start", (_, { ui }) => {
      const { theme } = ui;
      const [good, bad] = [ui.setTheme("light"), ui.setTheme("none")];
      const styled = theme.style("x", { fg: tk.rgbColor(255, 0, 0), bold: true });
      ui.notify([theme.name, good.success, bad.success, ui.getTheme("dark").appearance, theme.colors.accent.kind, JSON.stringify(styled)].join(" "));
    });`,
  );
  await terminal.shows(String.raw`light true false dark rgb "\u001b[38;5;196m\u001b[1mx`);
});
