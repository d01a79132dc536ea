import { elapsed } from "../../../events/common/wording.ts";
import type { Job } from "../../../tools/bash/jobs.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { inert, inertLine } from "../text/inert.ts";
import { spread, truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { confirm } from "../widgets/dialogs.ts";
import { Picker } from "../widgets/picker.ts";

const OUTPUT_ROWS = 8;
const REFRESH_MS = 500;

function stateOf({ status, exitCode, startedAt }: Job): string {
  if (status === "running") return theme.fg("success", `running ${elapsed(Date.now() - startedAt)}`);
  return status === "stopped"
    ? theme.fg("muted", "stopped")
    : theme.fg(exitCode ? "error" : "muted", `exit ${exitCode}`);
}

async function browseJobs({ agent: { jobs }, stage }: App): Promise<void> {
  if (jobs.list().length === 0) return stage.notify("There are no background jobs.");
  const stop = async ({ id, command, status }: Job): Promise<void> => {
    if (status === "running" && (await confirm(stage.layers, { title: `Stop ${id}?`, message: command })))
      await jobs.stop(id);
  };
  await stage.layers.open((done) => {
    const picker: Picker<Job> = new Picker<Job>({
      title: "Background jobs",
      verb: "stop",
      maxRows: 6,
      items: (): Job[] => jobs.list().reverse(),
      idOf: ({ id }): string => id,
      above(width, room): string[] {
        const { selected } = picker.list;
        const output =
          inert(selected ? jobs.peek(selected.id) : "").trimEnd() || "(no output that the model has not read)";
        const rows = [...Array<string>(OUTPUT_ROWS).fill(""), ...output.split("\n"), ""];
        return room < 2
          ? []
          : rows.slice(-Math.min(room, OUTPUT_ROWS)).map((row) => truncate(`   ${theme.fg("toolOutput", row)}`, width));
      },
      draw: (job, width): string =>
        spread(`${theme.fg("muted", job.id)}  ${inertLine(job.command)}`, stateOf(job), width),
      choose: (job): void => void stage.attempt(() => stop(job)),
      cancel: done,
    });
    return {
      render(width): string[] {
        picker.refresh();
        if (picker.list.items.some(({ status }) => status === "running")) stage.screen.frames.after(REFRESH_MS);
        return picker.render(width);
      },
      handleInput: (data): void => picker.handleInput(data),
    };
  });
}

export const commands: SlashCommand[] = [
  { name: "jobs", description: "Watch or stop background jobs", givesWay: true, run: browseJobs },
];
