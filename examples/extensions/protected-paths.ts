// Keeps the model from changing secrets and Git's own files. --protect adds patterns: --protect "dist,*.lock"
//
// It follows links and reads shell commands, as permission rules do. Like them, it catches mistakes: a script that the
// model runs can still change anything. The sandbox example is for that.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { judgeCall } from "reprise-agent";

/** A pattern without a slash matches at any depth, and a folder covers all below it. */
const PROTECTED = [".env", ".env.local", ".env.*.local", ".env.production", "*.pem", "*.key", ".git", "~/.ssh"];

export default function protectedPaths(pi: ExtensionAPI): void {
  pi.registerFlag("protect", { type: "string", description: "More paths or globs to protect, with commas" });

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const added = String(pi.getFlag("protect") ?? "").split(/,(?![^{]*})/);
    const deny = [...PROTECTED, ...added].flatMap((pattern) => (pattern.trim() ? [`edit(${pattern.trim()})`] : []));
    const call = { tool: ctx.agent.session.tools.get(toolName) ?? { name: toolName }, args: input, cwd: ctx.cwd };
    const { verdict, reason } = await judgeCall({ ...call, rules: [{ deny }] });
    if (verdict === "allow") return undefined;

    // `ask` means that the path is known only when the command runs, as in `rm $file`.
    const question = "command" in input ? `${input.command}\n\n${reason}` : reason;
    if (
      verdict === "ask" &&
      (await ctx.ui.confirm("This may change a protected path", question, { signal: ctx.signal }))
    )
      return undefined;
    return { block: true, reason: `${reason} Protected paths are for the user to change.` };
  });
}
