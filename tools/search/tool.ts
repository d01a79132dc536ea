import * as Type from "@sinclair/typebox";
import type { Tool } from "../tool.ts";
import type { Catalogue } from "./catalogue.ts";

export interface SearchOperations {
  catalogue: Catalogue;
  isDeclared(name: string): boolean;
  /** Shows these tools to the model from its next request. */
  declare(names: string[]): void;
}

const parameters = Type.Object({
  query: Type.String({ minLength: 1, description: "What the tool should do, in a few words, or its name" }),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "How many to load. 8 unless given" })),
});

export function createSearchTool(operations: () => Promise<SearchOperations>): Tool<typeof parameters> {
  return {
    name: "tool_search",
    description: "Search the tools that you have not been shown. The best matches can be called from your next reply.",
    parameters,
    access: "read",
    subjects: () => ({ effect: "looks" }),
    exposure: "model-only",
    promptSnippet: "Find and load more tools",
    execute: async (args, { signal }) => (await import("./search.ts")).search(args, await operations(), signal),
  };
}
