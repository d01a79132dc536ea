import { CORE_SCHEMA, load } from "js-yaml";
import type { Fields } from "../../../events/common/json.ts";
import { DEFAULT_POLICY } from "../../../events/default-policy.ts";
import type { Message, Usage } from "../../../events/messages.ts";
import type { Policy } from "../../../events/policy.ts";
import { messageTokens } from "../../../projections/estimates.ts";
import { transcriptOf } from "../../../projections/summary-request.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";
import { clipLine } from "../../../tools/truncate.ts";
import { bodyOf, type Skill, skillList } from "../../sdk/index.ts";
import { ownMessage } from "../extensions/messages.ts";
import { conversationIn, type Transcript } from "../extensions/models/transcript.ts";

export { withFileQueue as withFileMutationQueue } from "../../../tools/files/queue.ts";
export {
  formatSize,
  MAX_BYTES as DEFAULT_MAX_BYTES,
  MAX_LINES as DEFAULT_MAX_LINES,
  truncateHead,
  truncateTail,
} from "../../../tools/truncate.ts";
export { createEventBus } from "../extensions/event-bus.ts";
export { convertToLlm } from "../extensions/models/transcript.ts";
export * from "./builtin-tools.ts";
export * from "./entries.ts";

/** The release of Pi whose interface this is. Extensions compare it with the one that they need. */
export const VERSION = "1.11.0";
export const CURRENT_SESSION_VERSION = 3;
export const DEFAULT_COMPACTION_SETTINGS: Policy["compaction"] = { ...DEFAULT_POLICY.compaction };

export const getPackageDir = (): string => shippedPath("");
export const getDocsPath = (): string => shippedPath("docs");
export const getExamplesPath = (): string => shippedPath("examples");
export const getReadmePath = (): string => shippedPath("README.md");

export const defineTool = <Definition>(tool: Definition): Definition => tool;

type Guard = (event: Fields) => boolean;
export const isToolCallEventType = (name: string, event: Fields): boolean => event.toolName === name;
const isAbout =
  (name: string): Guard =>
  (event): boolean =>
    event.toolName === name;
export const isBashToolResult: Guard = isAbout("bash");
export const isPowerShellToolResult: Guard = isAbout("powershell");
export const isReadToolResult: Guard = isAbout("read");
export const isEditToolResult: Guard = isAbout("edit");
export const isWriteToolResult: Guard = isAbout("write");
export const isGrepToolResult: Guard = isAbout("grep");
export const isFindToolResult: Guard = isAbout("find");
export const isLsToolResult: Guard = isAbout("ls");

export function truncateLine(line: string, maxChars = 500): { text: string; wasTruncated: boolean } {
  return { text: clipLine(line, maxChars), wasTruncated: line.length > maxChars };
}

export function formatReadLineRange(offset?: number | null, limit?: number | null): string {
  const first = offset ?? 1;
  if (limit) return `:${first}-${first + limit - 1}`;
  return offset ? `:${first}` : "";
}

export function serializeConversation(messages: Transcript): string {
  return transcriptOf(conversationIn(messages).map(ownMessage));
}

export function estimateTokens(message: Message): number {
  return conversationIn([message]).reduce((sum, each) => sum + messageTokens({ ...ownMessage(each) }), 0);
}

export function calculateContextTokens({ totalTokens, input, output, cacheRead, cacheWrite }: Usage): number {
  return totalTokens || input + output + cacheRead + cacheWrite;
}

export function parseFrontmatter(given: string): { frontmatter: unknown; body: string } {
  const text = given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const body = bodyOf(text);
  const yaml = text
    .trim()
    .slice(0, text.trim().length - body.length)
    .trim()
    .slice(3, -3);
  return { frontmatter: load(yaml, { schema: CORE_SCHEMA }) ?? {}, body };
}

export const stripFrontmatter = (text: string): string => parseFrontmatter(text).body;

/** Ready to be appended to a prompt. */
export const formatSkillsForPrompt = (skills: readonly Skill[]): string => skillList(skills).replace(/^(?=.)/, "\n\n");
