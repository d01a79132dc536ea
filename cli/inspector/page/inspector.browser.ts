import { h, render } from "preact";
import { messageOf } from "../../../events/common/errors.ts";
import { BOOT_CARRIER, type Boot, LIVE_HEADER } from "../boot.ts";
import { Log } from "../model/log.ts";
import { Recording } from "../model/recording.ts";
import { App } from "./app.tsx";
import { listenToKeys } from "./keys.ts";
import { ask, pause, readInto, unpack } from "./source.ts";
import base from "./styles/base.css";
import chart from "./styles/chart.css";
import details from "./styles/details.css";
import files from "./styles/files.css";
import frame from "./styles/frame.css";
import lists from "./styles/lists.css";
import narrow from "./styles/narrow.css";
import overview from "./styles/overview.css";
import transport from "./styles/transport.css";
import { View } from "./view.ts";

const POLL_MS = 250;
const RECONNECT_MS = 2000;

async function readOn(log: Log, onProgress?: () => void): Promise<"live" | "ended"> {
  const response = await ask("log", { from: String(log.offset) });
  await readInto(log, response, onProgress);
  return response.headers.has(LIVE_HEADER) ? "live" : "ended";
}

async function follow(view: View): Promise<never> {
  const { log } = view.recording;
  for (;;) {
    await pause(view.connection === "lost" ? RECONNECT_MS : POLL_MS);
    const connection = await readOn(log).catch(() => "lost" as const);
    if (connection !== view.connection) view.set({ connection });
    if (log.records.length > view.recording.length) view.catchUp();
  }
}

async function start(root: HTMLElement): Promise<void> {
  const boot: Boot = JSON.parse(document.getElementById(BOOT_CARRIER)?.textContent ?? "");
  const packed = await unpack("log");
  const log = new Log();
  const onProgress = (): void => {
    root.textContent = `Reading the log: ${log.records.length.toLocaleString("en")} records`;
  };
  if (packed) await readInto(log, packed, onProgress);
  const connection = packed ? "saved" : await readOn(log, onProgress);
  if (!log.header) throw new Error("it has no header");

  const draw = (): void => render(h(App, { view }), root);
  const view = new View(boot, new Recording(log, log.header), connection, draw);
  root.textContent = "";
  view.catchUp();
  view.followAddress();
  listenToKeys(view);
  if (!packed) await follow(view);
}

document.head.appendChild(document.createElement("style")).textContent = [
  base,
  transport,
  frame,
  lists,
  chart,
  details,
  overview,
  files,
  narrow,
].join("\n");
const root = Object.assign(document.body.appendChild(document.createElement("div")), { id: "root" });
start(root).catch((error) => {
  root.textContent = `The log could not be opened: ${messageOf(error)}`;
});
