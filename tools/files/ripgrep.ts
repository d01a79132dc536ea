import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import picomatch from "picomatch";
import { plainParentheses } from "./glob.ts";
import { checkoutAround } from "./repository.ts";
import { ripgrepPath } from "./ripgrep-path.ts";

export interface Search {
  directory: string;
  args: string[];
  /** What ends each record of the output. */
  separator: string;
  signal?: AbortSignal;
  /** Returns false when it has had enough. */
  onRecord(record: string): boolean;
}

const MAX_COMPLAINT_LENGTH = 1000;
/** ripgrep's own limit. */
const MAX_THREADS = 12;

/** A test of relative paths. A glob may match at any depth, unless it starts with `./`; `!` turns it around. */
export function globTest(glob: string): (path: string) => boolean {
  if (/^!(?!\()/.test(glob)) {
    const excluded = [globTest(glob.slice(1)), globTest(`${glob.slice(1)}/**`)];
    return (path) => !excluded.some((test) => test(path));
  }
  const regex = picomatch.makeRe(plainParentheses(/^(\.|\*\*)\//.test(glob) ? glob : `**/${glob}`), {
    dot: true,
    posix: true,
  });
  return (path) => regex.test(path);
}

/** Runs the bundled ripgrep over what git would not ignore. It resolves to a note on what could not be searched. */
export async function ripgrep({ directory, args, separator, signal, onRecord }: Search): Promise<string[]> {
  const rgPath = ripgrepPath() ?? "rg";
  const common = ["--no-config", "--hidden", "--glob=!.git", "--path-separator=/", "--no-ignore-messages"];
  // Inside a repository this flag would also bring in the ignore files above it.
  if (!checkoutAround(directory)) common.push("--no-require-git");
  const child = spawn(rgPath, [...common, ...args], { cwd: directory, signal, stdio: ["ignore", "pipe", "pipe"] });
  // A process that could not be started may have no streams.
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  let [rest, complaint, found, satisfied] = ["", "", false, false];
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT_LENGTH);
  });
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const records = (rest + text).split(separator);
    rest = records.pop() ?? "";
    found = true;
    satisfied ||= !records.every(onRecord);
    if (satisfied) child.kill();
  });
  const [code] = await once(child, "close");
  if (satisfied || code === 0 || code === 1) return [];
  const reason = complaint.replace(/^rg: /gm, "").trim() || "ripgrep was killed";
  if (!found && !/\(os error \d+\)/.test(reason)) throw new Error(reason);
  return [`Not everything could be searched: ${reason.split("\n", 1)[0]}`];
}

/** Gives each file's path to `onRecord`. That takes about a core, which ripgrep must leave free. */
export function listFiles(listing: Omit<Search, "args" | "separator">): Promise<string[]> {
  const threads = Math.min(MAX_THREADS, Math.max(1, availableParallelism() - 1));
  return ripgrep({ ...listing, args: ["--files", "--null", `--threads=${threads}`], separator: "\0" });
}
