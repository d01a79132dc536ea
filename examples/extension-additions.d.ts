// What reprise adds to Pi's types for extensions. Keep it beside your own extensions, for your editor.
import type { Agent, Tool } from "reprise-agent";

declare module "@earendil-works/pi-coding-agent" {
  interface ExtensionContext {
    /** The SDK's view of the running agent. */
    readonly agent: Agent;
  }

  interface ToolDefinition extends Pick<Tool, "access" | "subjects" | "deadlineMs"> {}
}
