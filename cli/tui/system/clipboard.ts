import { spawn } from "node:child_process";
import type { Terminal } from "../terminal/terminal.ts";

interface Commands {
  copy: string[];
  pasteText: string[];
  pasteImage?: string[];
}

const POWERSHELL = ["powershell.exe", "-NoProfile", "-Command"];

/** Over SSH the clipboard that matters is on the other side, where only the terminal can reach it. */
function systemCommands(env: NodeJS.ProcessEnv = process.env): Commands | undefined {
  if (env.SSH_CONNECTION) return undefined;
  if (process.platform === "darwin")
    return {
      copy: ["pbcopy"],
      pasteText: ["pbpaste"],
      pasteImage: ["osascript", "-e", "the clipboard as «class PNGf»"],
    };
  if (env.TERMUX_VERSION) return { copy: ["termux-clipboard-set"], pasteText: ["termux-clipboard-get"] };
  if (env.WAYLAND_DISPLAY)
    return {
      copy: ["wl-copy"],
      pasteText: ["wl-paste", "-n", "-t", "text"],
      pasteImage: ["wl-paste", "-t", "image/png"],
    };
  const xclip = ["xclip", "-selection", "clipboard"];
  if (env.DISPLAY) return { copy: xclip, pasteText: [...xclip, "-o"], pasteImage: [...xclip, "-o", "-t", "image/png"] };
  if (process.platform !== "win32" && !env.WSL_DISTRO_NAME) return undefined;
  return {
    copy: [
      ...POWERSHELL,
      "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())",
    ],
    pasteText: [
      ...POWERSHELL,
      "[Console]::OutputEncoding = [Text.Encoding]::UTF8; [Console]::Write((Get-Clipboard -Raw))",
    ],
  };
}

/** The command's output, or undefined if it is missing or fails. */
function run([file, ...args]: string[] = [], input?: string): Promise<Buffer | undefined> {
  if (!file) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    // A copying program stays behind to serve the clipboard, and would hold a pipe open.
    const child = spawn(file, args, {
      stdio: ["pipe", input === undefined ? "pipe" : "ignore", "ignore"],
      timeout: 5000,
    });
    const chunks: Buffer[] = [];
    child.stdout?.on("data", (chunk: Buffer) => chunks.push(chunk));
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", () => resolve(undefined));
    child.on("close", (code) => resolve(code === 0 ? Buffer.concat(chunks) : undefined));
  });
}

export async function copyText(terminal: Terminal, text: string): Promise<void> {
  const isCopied = await run(systemCommands()?.copy, text);
  if (!isCopied) terminal.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
}

/** A PNG if the clipboard holds a picture, else its text. Undefined if it cannot be read. */
export async function readClipboard(): Promise<Buffer | string | undefined> {
  const commands = systemCommands();
  const output = await run(commands?.pasteImage);
  const hex = process.platform === "darwin" ? /PNGf([\dA-F]+)/.exec(String(output))?.[1] : undefined;
  const image = hex ? Buffer.from(hex, "hex") : output;
  return image?.toString("latin1", 1, 4) === "PNG" ? image : (await run(commands?.pasteText))?.toString();
}
