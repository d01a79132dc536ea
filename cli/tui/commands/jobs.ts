import type { SlashCommand } from "../command.ts";

export const commands: SlashCommand[] = [
  {
    name: "jobs",
    description: "Read the logs of background jobs, or stop one",
    givesWay: true,
    run: async (app): Promise<void> => (await import("../pickers/jobs.ts")).browseJobs(app),
  },
];
