import * as fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../../../events/common/errors.ts";
import { isInside, realPath } from "../../../tools/files/paths.ts";
import { eachInTurn } from "../../sdk/index.ts";
import type { Route } from "./report.ts";

/** The files and links at or below a path, from Pi's directory. Links are not followed. */
function* filesAt(root: string, path: string): Generator<string> {
  if (!fs.lstatSync(join(root, path)).isDirectory()) yield path;
  else for (const name of fs.readdirSync(join(root, path))) yield* filesAt(root, join(path, name));
}

/** A link into Pi's directory leads to the copy, and any other to where it led before. */
function linkTarget(path: string, { from, to }: Route): string {
  const target = resolve(dirname(join(from, path)), fs.readlinkSync(join(from, path)));
  return isInside(from, target) ? relative(dirname(join(to, path)), join(to, relative(from, target))) : target;
}

function isSame(source: string, target: string): boolean {
  const [theirs, ours] = [fs.statSync(source), fs.statSync(target)];
  return ours.isFile() && ours.size === theirs.size && fs.readFileSync(source).equals(fs.readFileSync(target));
}

/** Says whether the file is new here. */
function copy(path: string, route: Route): boolean {
  const [source, target] = [join(route.from, path), join(route.to, path)];
  const stats = fs.lstatSync(source);
  if (!stats.isFile() && !stats.isSymbolicLink()) throw new Error("it is not a regular file");
  if (fs.lstatSync(target, { throwIfNoEntry: false })) {
    if (stats.isFile() && !isSame(source, target))
      route.report.skipped(path, "reprise has another version, which stays");
    return false;
  }
  if (isInside(route.from, realPath(dirname(target)))) throw new Error("its place leads back into Pi's directory");
  fs.mkdirSync(dirname(target), { recursive: true });
  if (stats.isSymbolicLink()) fs.symlinkSync(linkTarget(path, route), target);
  else {
    // An import that is cut short must leave no half of a file for the next one to keep.
    fs.copyFileSync(source, `${target}.importing`, fs.constants.COPYFILE_FICLONE);
    fs.renameSync(`${target}.importing`, target);
  }
  return true;
}

/** Copies one file or folder of Pi's directory, and replaces nothing. */
export async function importFiles(name: string, route: Route): Promise<void> {
  const paths = [...filesAt(route.from, name)];
  const counts = { imported: 0, present: 0, seen: 0 };
  await eachInTurn(paths, (path) => {
    try {
      counts[copy(path, route) ? "imported" : "present"]++;
    } catch (error) {
      route.report.failed(`${join(route.from, path)}: ${messageOf(error)}`);
    }
    route.report.progress(name, ++counts.seen, paths.length);
  });
  if (paths.length) route.report.done(`${name}: ${counts.imported} imported, ${counts.present} there already`);
}
