import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { klona } from "klona/json";
import { UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { Message } from "../../../events/messages.ts";
import { isThinkingLevel } from "../../../events/thinking.ts";
import { toPiEntry, toPiHeader } from "../../../projections/pi/entries.ts";
import { listSessions, storeOf } from "../../archive/index.ts";
import { newHeader, PRIVATE_FILE, PRIVATE_FOLDER, type SessionChoice, type Settings } from "../../sdk/index.ts";
import type { Home } from "../extensions/runtime.ts";
import type { SettingsWish } from "./resource-loader.ts";

// Pi's SDK builds a session from managers. Here those hold wishes, which `createAgentSession` reads.

export interface Storage {
  choice: SessionChoice;
  seeds: Message[];
}

type Origin = { parentSession?: string };

async function sessionsIn(home: Home, cwd?: string, sessionDir?: string): Promise<Fields[]> {
  const store = (!sessionDir && home.agent?.store) || storeOf(home.agentDir, cwd ?? home.cwd, sessionDir);
  return (await listSessions(store, cwd)).map((info) => ({
    ...info,
    ...{ created: new Date(info.createdAt), modified: new Date(info.changedAt) },
    ...{ parentSessionPath: info.parent, allMessagesText: info.firstMessage },
  }));
}

/** Copies a branch of the present session into a file in Pi's format, which its owner may go on to edit. */
function branchOff({ agent }: Home, { session: path, sessionDir }: SessionChoice, leafId: string): string {
  if (!agent || !path || path !== agent.session.path)
    throw new UserError("In reprise, createBranchedSession copies only from the present session.");
  const header = newHeader({ cwd: agent.cwd, parent: path });
  const copy = join(sessionDir ?? dirname(path), `${header.id}.pi.jsonl`);
  const lines = [toPiHeader(header), ...agent.session.tree().pathTo(leafId).map(toPiEntry)];
  mkdirSync(dirname(copy), { recursive: true, mode: PRIVATE_FOLDER });
  writeFileSync(copy, lines.map((line) => `${JSON.stringify(line)}\n`).join(""), { mode: PRIVATE_FILE });
  return copy;
}

export function sessionManagerOf(home: Home): Fields {
  const storage = (given: SessionChoice, sessionDir?: string, origin?: Origin): Storage & Fields => {
    const choice = {
      ...given,
      ...(sessionDir && { sessionDir }),
      ...(origin?.parentSession && { parent: origin.parentSession }),
    };
    const seeds: Message[] = [];
    return {
      choice,
      seeds,
      appendMessage: (message: Message) => void seeds.push(message),
      getHeader: () => null,
      getSessionFile: () => choice.session,
      createBranchedSession: (leafId: string) => branchOff(home, choice, leafId),
    };
  };
  return {
    inMemory: () => storage({ noSession: true }),
    create: (_: string, sessionDir?: string, origin?: Origin) => storage({}, sessionDir, origin),
    open: (session: string, sessionDir: string = dirname(session)) => storage({ session }, sessionDir),
    continueRecent: (_: string, sessionDir?: string) => storage({ continue: true }, sessionDir),
    forkFrom: (fork: string, _: string, sessionDir?: string) => storage({ fork }, sessionDir),
    list: (cwd: string, sessionDir?: string) => sessionsIn(home, cwd, sessionDir),
    listAll: () => sessionsIn(home),
  };
}

export function settingsManagerOf(home: Home): Fields {
  const manager = (wish: SettingsWish): Fields => {
    const settings = (): Settings => ({ ...home.agent?.settings.current, ...wish.overrides });
    const getters = ["theme", "shellPath", "shellCommandPrefix", "defaultProvider", "defaultModel"] as const;
    return {
      ...wish,
      ...Object.fromEntries(
        getters.map((key) => [
          `get${key.replace(/^./, (first) => first.toUpperCase())}`,
          (): unknown => settings()[key],
        ]),
      ),
      getGlobalSettings: () => klona(home.agent?.settings.user ?? {}),
      getProjectSettings: () => klona(home.agent?.settings.project ?? {}),
    };
  };
  return {
    inMemory: (overrides?: Settings) => manager({ overrides }),
    create: (_cwd?: string, _agentDir?: string, wish: SettingsWish = {}) =>
      manager({ projectTrusted: wish.projectTrusted }),
  };
}

/** A child has its parent's providers and keys already. */
export function modelRuntimeOf({ models }: Home): Fields {
  const ignore = async (): Promise<void> => {};
  const getRegisteredProviderIds = (): string[] => [...new Set(models.registrations.map(({ provider }) => provider))];
  return {
    create: async () => ({
      registerProvider: ignore,
      refresh: ignore,
      setRuntimeApiKey: ignore,
      getRegisteredProviderIds,
    }),
  };
}

/** Pi's `resolveCliModel`, which cannot wait: a model by its name or the part of one, perhaps with `:level`. */
export function resolveCliModel(
  { models }: Home,
  { cliProvider, cliModel = "", cliThinking }: Record<string, string | undefined>,
): Fields {
  if (!cliModel) return {};
  const [, stem = "", level = ""] = /^(.*):(\w+)$/.exec(cliModel) ?? [];
  const isUsable = ({ provider }: { provider: string }): number => Number(models.registry.hasCredentials(provider));
  const known = models.list("chat", cliProvider).toSorted((a, b) => isUsable(b) - isUsable(a));
  const named = (name: string): unknown =>
    known.find(({ provider, id }) => `${provider}/${id}` === name) ?? known.find(({ id }) => id === name);
  const whole = named(cliModel);
  const name = !whole && isThinkingLevel(level) ? stem : cliModel;
  const model =
    whole ??
    named(name) ??
    known.find(({ provider, id }) => `${provider}/${id}`.toLowerCase().includes(name.toLowerCase()));
  if (!model) return { error: `No model matches "${cliModel}". \`reprise --list-models\` lists them.` };
  return { model: klona(model), thinkingLevel: cliThinking ?? (name === cliModel ? undefined : level) };
}
