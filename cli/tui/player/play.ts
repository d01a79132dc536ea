import { setImmediate as breathe } from "node:timers/promises";
import { LogReader } from "../../../actors/kernel/index.ts";
import { loadWorkspace } from "../../../actors/sdk/index.ts";
import { messageOf } from "../../../events/common/errors.ts";
import type { CommandContext } from "../../subcommand.ts";
import { loadKeybindings } from "../input/keybindings-file.ts";
import { imagesOf } from "../preferences.ts";
import { Screen } from "../screen.ts";
import { copyText } from "../system/clipboard.ts";
import { loadThemes } from "../theme/choose.ts";
import { Player } from "./player.ts";
import { Reel } from "./reel.ts";

/** A long log is read in slices of this length, between which it already plays and answers keys. */
const SLICE_MS = 20;
const MAX_DAMAGE_SHOWN = 10;

async function load(log: LogReader, reel: Reel, screen: Screen): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  let isClosed = false;
  const stop = (): void => {
    isClosed = true;
  };
  screen.closed.then(stop, stop);
  try {
    for (const record of log.records()) {
      reel.add(record);
      if (performance.now() < sliceEnd) continue;
      screen.requestRender();
      await breathe();
      if (isClosed) return;
      sliceEnd = performance.now() + SLICE_MS;
    }
  } catch (error) {
    reel.warn(`The rest of the log cannot be played: ${messageOf(error)}`);
  }
  for (const problem of log.damage.slice(0, MAX_DAMAGE_SHOWN)) reel.warn(`In the log, ${problem}.`);
  screen.requestRender();
}

/** Plays a log on the full screen, with no effect of any kind, and resolves with the exit code. */
export async function playSession(logPath: string, { cwd, agentDir }: CommandContext): Promise<number> {
  const log = new LogReader(logPath);
  try {
    const { settings, resources } = await loadWorkspace(cwd, agentDir, { resources: { offline: true } });
    const { palettes } = await loadThemes(resources.themePaths.map(({ path }) => path));
    const reel = new Reel(log.header);
    for (const problem of loadKeybindings(agentDir)) reel.warn(problem);
    const player = new Player(reel, {
      requestRender: (): void => screen.requestRender(),
      copy: (text): void => void copyText(screen.terminal, text),
      suspend: (): void => void screen.terminal.suspend(),
      quit: (): void => screen.close(),
    });
    player.transcript.configure({ images: imagesOf(settings.current) });
    const screen: Screen = new Screen(player);
    try {
      screen.useTheme(settings.current.theme, palettes);
    } catch (error) {
      reel.warn(messageOf(error));
    }
    await load(log, reel, screen);
    return await screen.closed;
  } finally {
    log.close();
  }
}
