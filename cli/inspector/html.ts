import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { CHART_NAMES } from "../../machines/describe.ts";
import { shippedPath } from "../../tools/shipped-path.ts";
import { BOOT_CARRIER, type Boot, type Packed } from "./boot.ts";
import { drawingOf } from "./drawing/drawings.ts";

/** The whole page. With a packed log it holds all and asks for nothing; without, it reads the log from its server. */
export async function pageFor(about: Omit<Boot, "drawings">, packed: Packed = {}): Promise<string> {
  const bundle = await readFile(shippedPath("dist/inspector.browser.js"), "utf8");
  const script = bundle.replace(/<(?=\/script|!--)/gi, "\\x3c");
  const drawings = await Promise.all(CHART_NAMES.map(async (name) => [name, await drawingOf(name)]));
  const boot: Boot = { ...about, drawings: Object.fromEntries(drawings) };
  const policy = [
    "default-src 'none'",
    // Records are checked by functions that are compiled from reprise's own schemas.
    `script-src 'unsafe-eval' 'sha256-${hash("sha256", script, "base64")}'`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    `connect-src ${packed.log === undefined ? "'self'" : "data:"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath fill='%236d5ae6' d='M13 1h3v14h-3zM9.5 1H11v14H9.5zM5 4a2 2 0 1 0 0 .1zM5 11a2 2 0 1 0 0 .1z'/%3E%3C/svg%3E">
<title>reprise inspector</title>
<body>
<script type="application/json" id="${BOOT_CARRIER}">${JSON.stringify(boot).replaceAll("<", "\\u003c")}</script>
${Object.entries(packed)
  .map(([id, data]) => `<script type="application/gzip" id="${id}">${data}</script>\n`)
  .join("")}<script>${script}</script>
`;
}
