// What a folder offers: settings, trust, resources and packages.
export { type ConfigEdit, editConfig } from "./config/edit-config.ts";
export { agentDirOf, projectDirOf } from "./config/paths.ts";
export { policyOf } from "./config/policy.ts";
export { allowedInProject, changeAllowedInProject } from "./config/project-rules.ts";
export { readUserSettings, type SettingsScope, SettingsStore } from "./config/settings.ts";
export { Settings } from "./config/settings-schema.ts";
export { selectTools, type ToolChoice } from "./config/tool-selection.ts";
export {
  protectedPaths,
  resolveTrust,
  saveTrust,
  skippedNotice,
  type Trust,
  type TrustAnswer,
  TrustFile,
  type TrustQuestion,
} from "./config/trust.ts";
export { type Declared, declaredIn } from "./packages/contents.ts";
export { installedVersionOf } from "./packages/installed.ts";
export {
  dirOfScope,
  fetchedPackages,
  installPackage,
  type Managed,
  packagesNamed,
  removePackage,
  updatePackage,
} from "./packages/manage.ts";
export { sourceTextOf, withoutSecrets } from "./packages/source.ts";
export { switchableResources, switchResource } from "./packages/switch.ts";
export { expandInput } from "./resources/expand.ts";
export { layersOf } from "./resources/locate.ts";
export { bodyOf } from "./resources/markdown-file.ts";
export { nestedContextMessage } from "./resources/nested-context.ts";
export {
  addResources,
  type ContextFile,
  loadResources,
  type ResourceOptions,
  type Resources,
  type Skill,
} from "./resources/resources.ts";
export { guardNameOf, OPTIONAL_EXTENSIONS, SHIPPED_GUARDS, shippedExtension } from "./resources/shipped.ts";
export { type Located, RESOURCE_KINDS, type SourceInfo } from "./resources/source-info.ts";
export { buildSystemPrompt, skillList } from "./resources/system-prompt.ts";
