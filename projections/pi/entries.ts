import type { Entry } from "../../events/entries.ts";
import type { Header } from "../../events/records.ts";
import { withFileLists } from "../messages.ts";

/** An entry in the form of Pi's session files, RPC mode and extensions. */
export interface PiEntry {
  type: string;
  id: string;
  parentId: string | null;
  timestamp: string;
  [field: string]: unknown;
}

export function toPiHeader({ id, at, cwd, parent }: Header): Record<string, unknown> {
  return { type: "session", version: 3, id, timestamp: new Date(at).toISOString(), cwd, parentSession: parent };
}

function piFields(entry: Entry): { type: string; [field: string]: unknown } {
  switch (entry.type) {
    case "message": {
      if (entry.message.role !== "custom") return { type: "message", message: entry.message };
      const { customType, content, display, details } = entry.message;
      return { type: "custom_message", customType, content, display, details };
    }
    case "compaction":
    case "branchSummary": {
      const summary = withFileLists(entry.summary, entry.files);
      const written = { summary, details: entry.details ?? entry.files, usage: entry.usage };
      return entry.type === "branchSummary"
        ? { type: "branch_summary", ...written, fromId: entry.fromId ?? "root" }
        : {
            type: "compaction",
            ...written,
            firstKeptEntryId: entry.firstKeptEntryId ?? entry.id,
            tokensBefore: entry.tokensBefore,
          };
    }
    case "model":
      return { type: "model_change", provider: entry.model.provider, modelId: entry.model.id };
    case "thinking":
      return { type: "thinking_level_change", thinkingLevel: entry.level };
    case "tools":
      return {
        type: "message",
        message: { role: "system", content: "", toolsAdded: entry.tools, timestamp: entry.at },
      };
    case "systemPrompt":
      return {
        type: "message",
        message: { role: "system", content: "", sections: { preamble: entry.text }, timestamp: entry.at },
      };
    case "contextEdit":
      return {
        type: "context_edit",
        targetId: entry.targetId,
        replacement: entry.content && { content: entry.content },
      };
    case "reasoningDrop":
      return { type: "custom", customType: "reprise.reasoning-drop" };
    case "shelf":
      return { type: "custom", customType: "reprise.shelf", data: { tokens: entry.tokens } };
    case "files":
      return { type: "custom", customType: "reprise.files", data: { paths: entry.changes.map(({ path }) => path) } };
    case "custom":
      return { type: "custom", customType: entry.customType, data: entry.data };
    case "label":
      return { type: "label", targetId: entry.targetId, label: entry.label };
    case "name":
      return { type: "session_info", name: entry.name };
    case "usage":
      return { type: "usage", kind: entry.kind, provider: entry.provider, model: entry.model, usage: entry.usage };
  }
}

export function toPiEntry(entry: Entry): PiEntry {
  const { type, ...fields } = piFields(entry);
  return { type, id: entry.id, parentId: entry.parentId, timestamp: new Date(entry.at).toISOString(), ...fields };
}
