// Real shell commands that change a project in every way, and the plainest possible reading of the result.
import { execFileSync, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { scratchFolder, writeFile } from "../support/home.ts";

export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};
const env = { ...process.env, ...GIT_ENV };

export const sh = (cwd: string, line: string) =>
  execFileSync("bash", ["-ec", line], { cwd, env, stdio: "pipe" }).toString();
export const trySh = (cwd: string, line: string) => void spawnSync("bash", ["-c", line], { cwd, env, stdio: "ignore" });

/** Each file's hash and mode. */
export function filesOf(root: string, folder = "", files = new Map<string, string>()) {
  for (const name of fs.readdirSync(join(root, folder))) {
    const [path, stats] = [join(root, folder, name), fs.lstatSync(join(root, folder, name))];
    if (name === ".git" || name === "build") continue;
    if (stats.isDirectory()) filesOf(root, `${folder}${name}/`, files);
    if (!stats.isFile() && !stats.isSymbolicLink()) continue;
    const bytes = stats.isFile() ? fs.readFileSync(path) : fs.readlinkSync(path, "buffer");
    files.set(folder + name, `${hash("sha256", bytes)} ${stats.mode}`);
  }
  return files;
}

const COMMIT = "git add -A && git commit -qm start";

/** Each makes a project of the files in `files/`, and names its folder. */
export const PLACES = {
  "a plain folder": "mv files work; echo work",
  "an empty repository": "mv files work; git -C work init -q; echo work",
  "a repository": `mv files work; cd work; git init -q; ${COMMIT}; echo dirty >>a; echo new >b; echo work`,
  "a subfolder": `mkdir -p top/in; mv files top/in/work; cd top; echo x >a; git init -q; ${COMMIT}; echo top/in/work`,
  "a linked worktree": `cd files; git init -q; ${COMMIT}; git worktree add -q ../work; echo work`,
  "a repository with a submodule": `mv files/d lib; (cd lib; git init -q; ${COMMIT}); mv files work; cd work; git init -q
    git -c protocol.file.allow=always submodule -q add ../lib d; ${COMMIT}; echo work`,
  "a submodule": `(cd files; git init -q; ${COMMIT}); git init -q top; cd top
    git -c protocol.file.allow=always submodule -q add ../files work; echo top/work`,
  "a repository with filters": `mv files work; cd work; git init -q; printf 'a filter=rot\\nd/* text eol=crlf\\n' >.gitattributes
    for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done; ${COMMIT}; rm -r d; git checkout -q .
    touch -d '+1 minute' .git/index; echo work`,
};

/** With `padding`, it has enough files to be watched. */
export function projectIn(place: keyof typeof PLACES, padding = 0) {
  const root = scratchFolder();
  const files = {
    a: "one\ntwo\n",
    "d/a": "inner\n",
    "d/e/b": "deep\n",
    ".gitignore": "build/\n.env\n!.env/\n",
    ".env": "A=1\n",
  };
  for (const [name, text] of Object.entries(files)) writeFile(join(root, "files", name), text);
  for (let n = 0; n < padding; n++) writeFile(join(root, "files", `pad${n}`), `${n}`);
  return join(root, sh(root, PLACES[place]).trim());
}

const name = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/b", "f/a", ".env", "__proto__", "$'odd \\n\"é*'");
const word = fc.constantFrom("one", "two", "ten", "a\\r");

/** Many of them fail, which is as it should be. Links point only at names beside them. */
export const commands = fc.oneof(
  {
    weight: 3,
    arbitrary: fc
      .tuple(word, fc.constantFrom(">", ">>"), name)
      .map(([text, how, to]) => `printf '${text}\\n' ${how}${to}`),
  },
  {
    weight: 3,
    arbitrary: fc.tuple(fc.constantFrom("mv", "cp -a", "ln -f"), name, name).map((words) => words.join(" ")),
  },
  {
    weight: 4,
    arbitrary: fc
      .tuple(
        fc.constantFrom("rm -rf", "mkdir -p", "chmod +x", "chmod go-r", "touch", "ln -sfn a", "sed -i s/o/0/"),
        name,
      )
      .map((words) => words.join(" ")),
  },
  fc.constantFrom(
    '[ -f a ] && t=$(stat -c %y a) && printf X | dd of=a conv=notrunc && touch -d "$t" a',
    "rm -rf f; mkdir f; echo again >f/a",
    "mv d moved && echo x >moved/x && mv moved d",
    "mkdir -p build; echo x >>build/out",
  ),
  fc.constantFrom(
    "git add -A . && git commit -qm next",
    "git checkout -q .",
    "git stash -qu",
    "git stash pop",
    "git reset -q --hard",
  ),
);
