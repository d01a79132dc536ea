import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A shell that leads its own session, and the environment variable that all its offspring inherit. */
export interface ProcessTree {
  /** Unknown while it is being started. */
  leader?: number;
  marker: string;
}

interface Process {
  pid: number;
  parent: number;
  /** The session where the system tells it, else the process group. */
  leader: number;
  environment(): string;
}

const GRACE_MS = 300;
const POLL_MS = 10;
const KERNEL_THREAD = 0x200000;

function procFile(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

function fromPs(platform: string): Process[] {
  // In one list, a BSD `ps` may take all that follows the first `=` for a heading.
  const columns = ["pid=", "ppid=", "pgid=", "stat=", "command="].flatMap((column) => ["-o", column]);
  const args = ["-A", "-ww", platform === "darwin" ? "-E" : "-e", ...columns];
  const table = spawnSync("ps", args, { encoding: "latin1", maxBuffer: Infinity }).stdout ?? "";
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s](.*)/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    environment: () => rest,
  }));
}

function fromProc(): Process[] {
  return readdirSync("/proc").flatMap((pid) => {
    const stat = /^\d/.test(pid) ? procFile(pid, "stat") : "";
    const [state, parent, , session, , , flags] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!state || state === "Z" || Number(flags) & KERNEL_THREAD) return [];
    const environment = (): string => procFile(pid, "environ");
    return { pid: Number(pid), parent: Number(parent), leader: Number(session), environment };
  });
}

/** A process group is not enough: `timeout`, job control and daemons all leave theirs. */
function membersOf({ leader, marker }: ProcessTree, known: readonly number[], platform: string): number[] {
  const all = platform === "linux" ? fromProc() : fromPs(platform);
  const belongs = (one: Process): boolean =>
    one.leader === leader || known.includes(one.pid) || one.environment().includes(`${marker}=`);
  const members = new Set(all.filter(belongs).map((one) => one.pid));
  for (const member of members) for (const one of all) if (one.parent === member) members.add(one.pid);
  return [...members];
}

/** Whether anything was there to get the signal. A negative id names a process group. */
export function signalProcess(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}

/** Asks every process of a tree to end, so that locks get removed, and soon kills those that remain. */
export async function endTree(tree: ProcessTree, platform: string = process.platform): Promise<void> {
  if (platform === "win32") return void spawnSync("taskkill", ["/F", "/T", "/PID", String(tree.leader)]);
  let members = membersOf(tree, [], platform);
  const wasAlive = members.length > 0;
  for (const pid of members) signalProcess(pid, "SIGTERM");
  for (const deadline = performance.now() + GRACE_MS; members.length > 0 && performance.now() < deadline; ) {
    await sleep(POLL_MS);
    members = membersOf(tree, members, platform);
  }
  if (tree.leader) signalProcess(-tree.leader, "SIGKILL");
  if (wasAlive) for (const pid of membersOf(tree, members, platform)) signalProcess(pid, "SIGKILL");
}
