import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { SettingsStore } from "../../actors/config/settings.ts";
import { loadResources, type ResourceOptions } from "../../actors/resources/resources.ts";

export const skill = (name: string, description = `About ${name}`, body = `Body of ${name}`): string =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

type Files = Record<string, string | Uint8Array | object>;

class Home {
  root = realpathSync(mkdtempSync(join(tmpdir(), "reprise-config-")));
  cwd = join(this.root, "work");
  agentDir = join(this.root, "agent");

  path(name: string): string {
    return join(this.root, name);
  }

  /** An object is written as JSON. */
  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      const isRaw = typeof content === "string" || content instanceof Uint8Array;
      writeFileSync(this.path(name), isRaw ? content : JSON.stringify(content));
    }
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
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home.root, { recursive: true, force: true });
  });
  return home;
}
