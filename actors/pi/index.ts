// Pi's extension API, and the import of its files.
export { withInherited } from "./children/inherited.ts";
export { Extension, type ExtensionHost, type ToolRenderers } from "./extensions/extension.ts";
export { importPi } from "./import/import-pi.ts";
export type { ImportReport } from "./import/report.ts";
