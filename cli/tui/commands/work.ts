import { lazy } from "../../../events/common/lazy.ts";
import type { SlashCommand } from "../command.ts";

const review = lazy(() => import("../review-changes.ts"), "reviewChanges");

export const commands: SlashCommand[] = [
  { name: "diff", description: "Review what this session changed in files", givesWay: true, run: (app) => review(app) },
];
