import { expect, test } from "vitest";
import { effectOfShell } from "../../tools/permissions/shell.ts";
import { workspace } from "./workspace.ts";

const lines = (text: string) => text.trim().split("\n");

function misjudged(commands: string[], effect: string | undefined) {
  const { cwd } = workspace({ ".git/HEAD": "", "src/a.ts": "", "bare/HEAD": "" });
  return commands.filter((command) => effectOfShell(command, cwd, cwd) !== effect);
}

test("commands that only look", () => {
  const commands = String.raw`
git status --short; ls | head -1
cd src && git --no-pager log --oneline -5 -- '*.ts' 2>/dev/null
git -C src diff HEAD~1 --stat 2>&1 | cat
git branch -a && git tag --list 'v*' && git remote -v && git stash list && git config user.name
rg -n --type ts 'a|b' src/*.ts | LC_ALL=C sort -k2 | uniq -c
find . -name '*.ts' -not -path './x/*' -exec grep -l a {} +
find . -print0 | xargs -0 wc -l
sed -n '10,20p;/a[0-9]/,+2p' src/a.ts | sed -E 's/a\/b/c/g'
for f in src/*; do echo "$f: $(wc -l "$f")"; done
[ -f a ] && timeout 5 bash -c 'cat <a' || diff <(ls) <(ls "$HOME")
command -v node; node --version; printf '%s\n' a`;
  expect(misjudged(lines(commands), "looks")).toEqual([]);
});

test("their look-alikes do not", () => {
  const commands = `
./ls
PATH=. ls
ls() { make; }; ls
for PATH in .; do ls; done
printf -v PATH .; ls
printf %n PATH; ls
ls {PATH}>/dev/null
echo $(make)
echo $((x))
test -v 'a[$(make)]'
[[ 'a[$(make)]' -eq 0 ]]
echo x <a >/dev/stdin
cat <$where
timeout $t ls
env -iS'make' ls
env -C bare git status
env --uns ls make
bash ls -c
bash -c 'ls '*
git branch --format=-l new
git -c core.fsmonitor=make status
git -C bare status
cd bare; git status
cd $x; git status
git diff --out=a
git grep -nOmake a
git branch new
git branch --list -D a
git tag v1
git config a.b c
git remote add a b
git reflog expire
rg --pre make a
rg a *
rg $flags a
sort -uo a a
sort --compress=make a
uniq a b
uniq src/*
sed -n 'w a' b
sed 's/a/b/e' b
sed -n p -f script
find . -fprint a
find . -exec uniq {} +
xargs -I cat sh -c cat
xargs -a cat make
fd -Hx make
date 0101
awk 1 a
constructor
ls 'open`;
  expect(misjudged([...lines(commands), "echo ${x@P}"], undefined)).toEqual([]);
});

test("commands that plainly change files", () => {
  const commands = `
ls >made
make &>>log
cd src && mv a b
sed -i.bak s/a/b/ a
perl -pi -e s/a/b/ a
ls | xargs rm
find . -name a -delete
flock lock cp a b
git -C src checkout a
npx prettier --write .`;
  expect(misjudged(lines(commands), "changes")).toEqual([]);
});
