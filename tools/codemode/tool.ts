import * as Type from "@sinclair/typebox";
import type { Catalogue } from "../search/catalogue.ts";
import type { Tool } from "../tool.ts";
import type { ScriptModels } from "./models.ts";

/** What one script did to the store. */
export interface StoreChange {
  set: Record<string, unknown>;
  delete: string[];
}

export interface CodemodeOperations {
  catalogue: Catalogue;
  models: ScriptModels;
  /** The changes that the scripts of this branch have made, oldest first. */
  storeChanges(): StoreChange[];
  changeStore(change: StoreChange): void;
}

const DESCRIPTION = `Run JavaScript that calls tools, to chain them, run them in parallel or filter what they return. You see only what the script outputs.
The code is the body of an async function. It has no files, network, timers or imports.
- await tools.NAME({...}) calls a tool and throws if the call fails. bash gives {output, exit_code}, an MCP tool {content, structuredContent, isError}, most others their text.
- await api("namespace" | "tool name" | {query}, ...) gives signatures. Look a tool up before its first use: return await api({query: "..."}).
- return value, text(value), console.log(...) and image(block) output. exit() ends the script.
- store(key, value) and load(key) keep small JSON values between scripts.
- await api("models") tells how to use classifier models.
The first line may set limits: // @options: {"max_output_tokens": 10000, "timeout_ms": 60000}`;

const parameters = Type.Object({ code: Type.String({ minLength: 1, description: "JavaScript source" }) });

export function createCodemodeTool(operations: () => Promise<CodemodeOperations>): Tool<typeof parameters> {
  return {
    name: "codemode",
    description: DESCRIPTION,
    parameters,
    exposure: "model-only",
    // A script acts only through its calls, and each of those is judged.
    subjects: () => ({ effect: "looks" }),
    promptSnippet: "Run a script that calls tools",
    execute: async ({ code }, context) => (await import("./run.ts")).runCode(code, context, await operations()),
  };
}
