import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { SettingsStore } from "../../actors/workspace/config/settings.ts";
import { loadResources, type ResourceOptions } from "../../actors/workspace/resources/resources.ts";
import { type FileContent, scratchFolder, writeFile } from "../support/home.ts";

export const skill = (name: string, description = `About ${name}`, body = `Body of ${name}`): string =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

type Files = Record<string, FileContent>;

class Home {
  root = scratchFolder();
  cwd = join(this.root, "work");
  agentDir = join(this.root, "agent");

  path(name: string): string {
    return join(this.root, name);
  }

  /** An object is written as JSON. */
  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) writeFile(this.path(name), content);
  }

  link(name: string, target: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    symlinkSync(this.path(target), this.path(name));
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  settings(trusted = true): SettingsStore {
    return SettingsStore.load({ cwd: this.cwd, agentDir: this.agentDir, trusted });
  }

  resources(options: ResourceOptions = {}, trusted = true): ReturnType<typeof loadResources> {
    const { cwd, agentDir } = this;
    return loadResources({ cwd, agentDir, trusted, settings: this.settings(trusted), options });
  }
}

/** A throwaway home folder that holds `agent/` and the workspace `work/`. */
export function homeWith(files: Files = {}): Home {
  const home = new Home();
  mkdirSync(home.cwd);
  home.write(files);
  vi.stubEnv("HOME", home.root);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}
