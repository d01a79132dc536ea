import { endTree } from "./process-tree.ts";

// The watchdog runs this when reprise has died, with `leader:marker` for each command that was running.
for (const tree of process.argv.slice(2)) {
  const [leader, marker = ""] = tree.split(":");
  void endTree({ leader: Number(leader) || undefined, marker });
}
