import { on } from "node:events";
import { emitKeypressEvents, type Key } from "node:readline";
import type { Managed, SettingsScope } from "../../actors/workspace/index.ts";
import { switchableResources, switchResource } from "../../actors/workspace/index.ts";
import { labelOf } from "./resource-label.ts";

/** The other screen, with no cursor and no wrapping, so that the terminal clips a long line. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/** A checklist of resources. Each change is saved as it is made. Resolves with the exit code. */
export async function pickResources(managed: Managed, first: SettingsScope, mayUseProject: boolean): Promise<number> {
  const { stdin, stdout } = process;
  let scope = first;
  let resources = await switchableResources(managed, scope);
  let [at, filter] = [0, ""];
  const shown = (): typeof resources =>
    resources.filter((each) => labelOf(each).slice(4).toLowerCase().includes(filter));
  const room = (): number => Math.max(stdout.rows - 4, 1);
  const draw = (): void => {
    const top = at - (at % room());
    const rows = shown()
      .slice(top, top + room())
      .map((each, row) => (top + row === at ? `\x1b[7m> ${labelOf(each)}\x1b[27m` : `  ${labelOf(each)}`));
    const keys = `Space switches · type to filter${mayUseProject ? " · Tab changes scope" : ""} · Esc closes`;
    const title = `\x1b[1mResources ${scope === "user" ? "everywhere" : "in this project"}\x1b[22m  ${filter}`;
    stdout.write(
      `\x1b[H${[title, "", ...rows, "", `\x1b[2m${keys}\x1b[22m`].map((line) => `\x1b[2K${line}`).join("\r\n")}\x1b[J`,
    );
  };
  const stop = new AbortController();
  const end = (): void => stop.abort();
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  stdout.write(ENTER);
  stdout.on("resize", draw);
  process.once("SIGTERM", end);
  try {
    draw();
    for await (const [text, key] of on(stdin, "keypress", { signal: stop.signal }) as AsyncIterable<
      [string | undefined, Key]
    >) {
      if (key.ctrl && key.name === "c") return 130;
      if (key.name === "escape") return 0;
      const chosen = shown()[at];
      const step = { up: -1, down: 1, pageup: -room(), pagedown: room() }[key.name ?? ""];
      if (step) at += step;
      else if (key.name === "backspace") filter = filter.slice(0, -1);
      else if (key.name === "tab" || key.name === "space" || key.name === "return") {
        if (key.name === "tab") scope = mayUseProject && scope === "user" ? "project" : "user";
        else if (chosen) await switchResource(managed, chosen, !chosen.enabled, scope);
        resources = await switchableResources({ ...managed, warn: () => {} }, scope);
      } else if (text && !/\p{C}/u.test(text)) filter += text.toLowerCase();
      at = Math.max(Math.min(at, shown().length - 1), 0);
      draw();
    }
    return 0;
  } catch (error) {
    if (stop.signal.aborted) return 143;
    throw error;
  } finally {
    process.off("SIGTERM", end);
    stdout.off("resize", draw).write(LEAVE);
    stdin.setRawMode(false).pause();
  }
}
