import { type AvailableCommand, RequestError, type SessionConfigOption } from "@agentclientprotocol/sdk";
import type { Agent, Session } from "../../actors/sdk/index.ts";
import { PERMISSION_MODES } from "../../events/guards.ts";
import { referenceOf } from "../../events/model.ts";
import { isThinkingLevel, thinkingLevelsOf } from "../../events/thinking.ts";
import { modelCycle } from "../cycling.ts";
import { movedText } from "../moved-text.ts";

interface OwnCommand extends Omit<AvailableCommand, "name"> {
  /** Resolves with what to tell the user. */
  run(session: Session, args: string): Promise<string>;
}

/** The terminal's commands that an editor has no button for. */
export const OWN_COMMANDS: ReadonlyMap<string, OwnCommand> = new Map(
  Object.entries<OwnCommand>({
    compact: {
      description: "Summarise the older part of the conversation",
      input: { hint: "what to keep" },
      async run(session: Session, args: string): Promise<string> {
        const { tokensBefore, estimatedTokensAfter } = await session.compact(args || undefined);
        return `Compacted from ${tokensBefore} to about ${estimatedTokensAfter} tokens.`;
      },
    },
    undo: {
      description: "Put files and conversation back to before the last prompt",
      run: async (session: Session): Promise<string> => movedText("undo", await session.undo(), session.cwd),
    },
    redo: {
      description: "Reverse the last undo",
      run: async (session: Session): Promise<string> => movedText("redo", await session.redo(), session.cwd),
    },
  }),
);

export function commandsOf({ session, resources }: Agent): AvailableCommand[] {
  return [
    ...[...OWN_COMMANDS].map(([name, { description, input }]) => ({ name, description, input })),
    ...[...session.inputs.commands.values()].map(({ name, description = "" }) => ({ name, description })),
    ...resources.templates.map(({ name, description, argumentHint: hint = "arguments" }) => ({
      name,
      description,
      input: { hint },
    })),
    ...resources.skills.map(({ name, description }) => ({ name: `skill:${name}`, description })),
  ];
}

export async function optionsOf(agent: Agent): Promise<SessionConfigOption[]> {
  const { model, thinkingLevel } = agent.session;
  if (!model) return [];
  const { choices } = await modelCycle(agent);
  const names = new Set([...choices.map((choice) => choice.model), model].map(referenceOf));
  const select = (id: string, name: string, currentValue: string, values: Iterable<string>): SessionConfigOption => {
    const options = [...values].map((value) => ({ value, name: value }));
    return { type: "select", id, category: id, name, currentValue, options };
  };
  return [
    select("model", "Model", referenceOf(model), names),
    ...(model.reasoning ? [select("thought_level", "Thinking", thinkingLevel, thinkingLevelsOf(model))] : []),
    select("mode", "Permissions", agent.session.guards.mode, PERMISSION_MODES),
  ];
}

export async function setOption({ session, models }: Agent, id: string, value: string): Promise<void> {
  const [provider = "", ...rest] = value.split("/");
  const model = id === "model" && models.hasCredentials(provider) && (await models.find(provider, rest.join("/")));
  const mode = id === "mode" && PERMISSION_MODES.find((name) => name === value);
  if (model) session.setModel(model);
  else if (mode) session.setGuards({ mode });
  else if (id === "thought_level" && isThinkingLevel(value)) session.setThinkingLevel(value);
  else throw RequestError.invalidParams(undefined, `the option ${id} has no value ${value}`);
}
