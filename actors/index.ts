export * from "../tools/tool.ts";
