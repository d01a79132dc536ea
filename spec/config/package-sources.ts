import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";
import type { homeWith } from "./home.ts";

type Home = ReturnType<typeof homeWith>;

/** An npm registry on loopback. Each package has one template, `/name`, whose text is its version. */
export async function registryIn(home: Home): Promise<{ publish(name: string, version: string): void }> {
  const answers = new Map<string, Buffer | string>();
  const versions: Record<string, Record<string, object>> = {};
  const server = createServer(({ url = "" }, response) => {
    const body = answers.get(decodeURIComponent(url));
    response.writeHead(body ? 200 : 404, { "cache-control": "no-store" }).end(body ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const name of Object.keys(process.env)) if (/^npm_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("npm_config_registry", address);
  vi.stubEnv("npm_config_globalconfig", home.path("no-npmrc"));
  return {
    publish(name: string, version: string): void {
      const manifest = { name, version, peerDependencies: { "@earendil-works/pi-ai": "*" } };
      home.write({
        [`packs/${name}/package/package.json`]: manifest,
        [`packs/${name}/package/prompts/${name}.md`]: version,
      });
      const tarball = execFileSync("tar", ["-cz", "package"], { cwd: home.path(`packs/${name}`) });
      const dist = {
        tarball: `${address}/${name}-${version}.tgz`,
        shasum: createHash("sha1").update(tarball).digest("hex"),
      };
      versions[name] = { ...versions[name], [version]: { ...manifest, dist } };
      answers.set(`/${name}-${version}.tgz`, tarball);
      answers.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions: versions[name] }));
    },
  };
}

/** A git repository with one template, `/repo`, whose text is the tag of its commit. */
export function repositoryIn(home: Home): { source: string; release(tag: string, files?: object): void } {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  const git = (...args: string[]): unknown =>
    execFileSync("git", [...identity, ...args], { cwd: home.path("repo"), stdio: "pipe" });
  return {
    source: `git:file://${home.path("repo")}`,
    release(tag: string, files: object = {}): void {
      home.write({ "repo/prompts/repo.md": tag, ...files });
      for (const args of [["init"], ["add", "."], ["commit", "-m", tag], ["tag", tag]]) git(...args);
    },
  };
}
