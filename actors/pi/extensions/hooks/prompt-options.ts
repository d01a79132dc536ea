import { klona } from "klona/json";
import type { ContextFile, Skill } from "../../../sdk/index.ts";
import { buildSystemPrompt } from "../../../sdk/index.ts";
import type { ExtensionRuntime } from "../runtime.ts";

/** The parts of the system prompt, in the form in which Pi lets extensions change them. */
export interface PromptOptions {
  cwd: string;
  customPrompt?: string;
  forceSystemPrompt?: string;
  selectedTools: string[];
  hiddenTools: string[];
  toolSnippets: Record<string, string | undefined>;
  toolGuidelines: Record<string, readonly string[] | undefined>;
  promptGuidelines: string[];
  appendSystemPrompt: string;
  sections: Record<string, string | undefined>;
  contextFiles: ContextFile[];
  skills: Skill[];
}

export function promptOptionsOf({ session, agent }: ExtensionRuntime): PromptOptions {
  const { systemPrompt, appendSystemPrompt, contextFiles, skills } = agent.resources;
  const { lateTools } = session;
  const tools = session.tools.all().filter(({ name }) => !lateTools.includes(name));
  return klona({
    ...{ cwd: session.cwd, customPrompt: systemPrompt, contextFiles, skills },
    selectedTools: session.tools.active().map(({ name }) => name),
    hiddenTools: [],
    toolSnippets: Object.fromEntries(tools.map(({ name, promptSnippet }) => [name, promptSnippet])),
    toolGuidelines: Object.fromEntries(tools.map(({ name, promptGuidelines }) => [name, promptGuidelines])),
    promptGuidelines: [],
    appendSystemPrompt: appendSystemPrompt.join("\n\n"),
    sections: {},
  });
}

export function promptOf({ session }: ExtensionRuntime, options: PromptOptions): string {
  const { cwd, contextFiles, skills, promptGuidelines } = options;
  if (options.forceSystemPrompt !== undefined) return options.forceSystemPrompt;
  const tools = options.selectedTools.map((name) => ({
    name,
    promptSnippet: options.toolSnippets[name],
    promptGuidelines: options.toolGuidelines[name],
  }));
  const sections = Object.entries(options.sections).flatMap(([tag, text]) =>
    text ? `<${tag}>\n${text}\n</${tag}>` : [],
  );
  return buildSystemPrompt({
    cwd,
    resources: {
      systemPrompt: options.customPrompt,
      appendSystemPrompt: [options.appendSystemPrompt],
      contextFiles,
      skills,
    },
    tools: [...tools, { name: "", promptGuidelines }],
    sections: [...session.promptSections, ...sections],
  });
}
