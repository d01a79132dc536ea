import { hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../tools/survey/limits.ts";
import { expand } from "../../tools/survey/origin.ts";
import { Pace } from "../../tools/survey/pace.ts";
import { openSurvey, type SurveyOptions } from "../../tools/survey/survey.ts";
import { scratchFolder, writeFile } from "../support/home.ts";
import { commands, filesOf, PLACES, projectIn, sh, trySh } from "./shell.ts";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 2) };

function memory() {
  const held = new Map<string, Uint8Array>();
  const put = (bytes: Uint8Array) => {
    held.set(hash("sha256", bytes), bytes);
    return hash("sha256", bytes);
  };
  return { held, put, get: (key: string) => held.get(key) };
}

function surveyOf(cwd: string, options: Partial<SurveyOptions> = {}) {
  const versions = memory();
  const survey = openSurvey({ cwd, versions, leaveOut: [], ...options });
  onTestFinished(() => survey.close());
  const after = async (line: string) => {
    sh(cwd, line);
    return survey.look();
  };
  const pathsAfter = async (line: string) => (await after(line)).changes.map(({ path }) => path);
  return { survey, versions, after, pathsAfter };
}

function withLimits(limits: Partial<typeof LIMITS>) {
  const usual = { ...LIMITS };
  Object.assign(LIMITS, limits);
  onTestFinished(() => void Object.assign(LIMITS, usual));
}

async function filesAtOrigin(cwd: string, origin, versions) {
  const pace = new Pace();
  const { files, repositories } = await pace.awaited(() => expand(`${cwd}/`, origin, versions, pace));
  const found = new Map<string, string>();
  for (const [path, { key, blob, mode }] of files) {
    const bytes = blob ? await blob.repository.objects.read(blob.id) : versions.get(key);
    found.set(path, `${hash("sha256", bytes)} ${mode}`);
  }
  for (const { objects } of repositories) objects.close();
  return found;
}

test.each(Object.keys(PLACES))("in %s, the origin and the changes give the files after any commands", async (place) => {
  // With the clock held, no sweep falls due to make up for a notice that was missed.
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const steps = fc.array(fc.array(commands, { minLength: 1, maxLength: 3 }), { minLength: 12, maxLength: 20 });
  const property = fc.asyncProperty(steps, fc.constantFrom(120, 0), fc.nat(20), async (steps, padding, deathAt) => {
    const cwd = projectIn(place, padding);
    let { survey, versions } = surveyOf(cwd);
    const { origin } = await survey.look();
    const files = await filesAtOrigin(cwd, origin, versions);
    expect(files).toEqual(filesOf(cwd));
    const all = [];
    for (const [nth, lines] of steps.entries()) {
      if (nth === deathAt) {
        survey.close();
        survey = surveyOf(cwd, { versions, from: { origin, changes: all } }).survey;
      }
      trySh(cwd, lines.join("\n"));
      const look = await survey.look();
      // Git cannot give back the files of a repository that has itself been removed.
      if (look.origin) return void expect(place).toBe("a repository with a submodule");
      expect(look.unrecorded).toBeUndefined();
      for (const { path, before, after, modeBefore, modeAfter } of look.changes) {
        expect(before && `${before} ${modeBefore}`, path).toBe(files.get(path) ?? null);
        expect([before, modeBefore]).not.toEqual([after, modeAfter]);
        expect([before, after].every((key) => !key || versions.get(key))).toBe(true);
        if (after) files.set(path, `${after} ${modeAfter}`);
        else files.delete(path);
      }
      all.push(...look.changes);
      expect(files).toEqual(filesOf(cwd));
    }
    survey.close();
  });
  await fc.assert(property, RUNS);
});

test.each([0, 120])("rewrites of the same size within one tick are each seen, among %i more files", async (padding) => {
  const cwd = projectIn("a plain folder", padding);
  const { survey } = surveyOf(cwd);
  await survey.look();
  for (let n = 100; n < 200; n++) {
    fs.writeFileSync(join(cwd, "a"), `${n}`);
    expect((await survey.look()).changes).toMatchObject([{ path: "a", after: hash("sha256", `${n}`) }]);
  }
});

test("more changes than the system can queue are all found", async () => {
  const cwd = projectIn("a plain folder", 120);
  const { survey, pathsAfter } = surveyOf(cwd);
  await survey.look();
  await survey.look();
  expect(await pathsAfter("for n in {1..9000}; do : >pad1; : >pad2; done; echo late >d/a")).toEqual([
    "d/a",
    "pad1",
    "pad2",
  ]);
});

test("a change to a watched folder itself is no change to its files", async () => {
  const { survey, pathsAfter } = surveyOf(projectIn("a plain folder", 120));
  await survey.look();
  await survey.look();
  expect(await pathsAfter("touch . d; chmod go-r d/e; mv d moved; mv moved d")).toEqual([]);
});

test("a clean repository is not copied, whatever the umask, and git is neither written to nor obeyed", async () => {
  const cwd = projectIn("a plain folder", 20);
  sh(
    cwd,
    "rm .env; git init -q; git add -A; git commit -qm start; chmod -R g+w .; echo '* filter=x' >.git/info/attributes",
  );
  sh(
    cwd,
    "for key in core.fsmonitor filter.x.clean filter.x.smudge core.pager; do git config $key 'touch ../ran'; done",
  );
  const git = filesOf(join(cwd, ".git"));
  const { survey, versions, pathsAfter } = surveyOf(cwd);
  const { origin } = await survey.look();
  expect([...versions.held.keys()]).toEqual([origin?.manifest]);
  expect(await pathsAfter("touch pad1; echo x >>a")).toEqual(["a"]);
  expect(versions.held.size).toBe(3);
  expect(filesOf(join(cwd, ".git"))).toEqual(git);
  expect(fs.existsSync(join(cwd, "../ran"))).toBe(false);
});

test("small ignored files are kept and marked, and ignored folders stay out when moved or no longer ignored", async () => {
  const cwd = projectIn("a repository");
  sh(
    cwd,
    "mkdir build node_modules own; echo x | tee build/out node_modules/m own/log; echo '*.db' >>.git/info/exclude",
  );
  const { survey, after, pathsAfter } = surveyOf(cwd, { leaveOut: [join(cwd, "own")] });
  await survey.look();
  expect(
    await after("echo A=2 >.env; head -c 300000 /dev/zero >d/big.db; echo y | tee build/out node_modules/m own/log"),
  ).toMatchObject({
    changes: [
      { path: ".env", before: hash("sha256", "A=1\n"), ignored: true },
      { path: "d/big.db", after: expect.stringMatching(/^unkept:/), ignored: true },
    ],
  });
  expect(await pathsAfter("rm .gitignore; touch build")).toEqual([".gitignore"]);
  expect(await pathsAfter("mv build out")).toEqual([]);
  expect((await after("echo A=3 >.env")).changes).toMatchObject([{ ignored: true }]);
});

test("a change that was noted is not reported again, unless the disk says otherwise", async () => {
  const cwd = projectIn("a repository");
  sh(cwd, "mkdir build");
  const { survey, pathsAfter } = surveyOf(cwd);
  await survey.look();
  const written = (path: string) => ({ path, before: null, after: hash("sha256", "x\n") });
  survey.note(["d/a", join(cwd, "new/file"), "build/out", "../outside", "failed"].map(written));
  expect(await pathsAfter("mkdir new; echo x | tee d/a new/file build/out ../outside")).toEqual(["failed"]);
});

test("what cannot be kept is still noticed, and the reason is given", async () => {
  withLimits({ fileBytes: 100 });
  const cwd = projectIn("a repository");
  const { survey, versions, after } = surveyOf(cwd);
  await survey.look();
  const unkept = expect.stringMatching(/^unkept:/);
  expect(await after("seq 100 >long")).toMatchObject({
    changes: [{ after: unkept }],
    unrecorded: "long: larger than 100 B",
  });
  expect(await after("rm -rf .git d/a")).toMatchObject({
    changes: [{ before: unkept }],
    unrecorded: "d/a: no longer in git",
  });
  versions.put = () => {
    throw new Error("ENOSPC: no space left on device, write");
  };
  expect((await after("echo x >b")).unrecorded).toBe("b: not stored (ENOSPC: no space left on device)");
  expect(await after("touch b; touch $'\\xff'")).toEqual({ changes: [], unrecorded: "\ufffd: the name is not UTF-8" });
  expect(await after("true")).toEqual({ changes: [] });
});

test.each([0, 120])("so is a change to a file whose name is not UTF-8, among %i more files", async (padding) => {
  const cwd = projectIn("a plain folder");
  sh(cwd, `mkdir e; touch e/$'caf\\xe9' e/$'th\\xe9' $(seq ${padding}); sleep 0.03`);
  const { survey, after } = surveyOf(cwd);
  await survey.look();
  expect(await after("true")).toEqual({ changes: [] });
  expect((await after("echo x >e/caf*")).unrecorded).toBe("e/caf\ufffd: the name is not UTF-8");
  expect((await after("rm -r e")).unrecorded).toBe("e/caf\ufffd and 1 more: the name is not UTF-8");
  expect(await after("true")).toEqual({ changes: [] });
});

test("a home folder, and too many files outside git, are refused with nothing copied", async () => {
  withLimits({ filesOutsideGit: 50 });
  const home = dirname(writeFile(join(scratchFolder(), "home", "notes"), "x"));
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [cwd, why] of [
    [home, /home folder/],
    [projectIn("a plain folder", 60), /more than 50 files/],
  ] as const) {
    const { survey, versions } = surveyOf(cwd);
    survey.prepare();
    expect(await survey.look()).toEqual({ changes: [], unrecorded: expect.stringMatching(why) });
    expect(versions.held.size).toBe(0);
  }
});
