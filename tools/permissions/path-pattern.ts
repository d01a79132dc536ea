import { isAbsolute, sep } from "node:path";
import picomatch from "picomatch";
import { plainParentheses } from "../files/glob.ts";
import { absolutePath, displayPath, realPath } from "../files/paths.ts";

/** A pattern that names one absolute path and what is below it. */
export function literalPathPattern(cwd: string, path: string): string {
  const shown = displayPath(realPath(cwd), path);
  return (isAbsolute(shown) ? shown : `./${shown}`).replace(/[\\*?[\]{}()!+@|]/g, "\\$&");
}

export function isLiteralPath(pattern: string): boolean {
  return !/[*?[{(]/.test(plainParentheses(pattern).replace(/\\./g, ""));
}

function below(base: string, path: string): string | undefined {
  if (path === base) return "";
  const prefix = base.endsWith(sep) ? base : base + sep;
  return path.startsWith(prefix) ? path.slice(prefix.length).replaceAll(sep, "/") : undefined;
}

/**
 * A test of absolute paths. A pattern covers what is below a directory that it matches, and without a slash it matches
 * at any depth. One that restricts is read widely: outside the workspace too, and through links in the pattern itself.
 */
export function pathTest(pattern: string, cwd: string, restricts: boolean): (path: string) => boolean {
  const trimmed = pattern.replace(/(?<=.)\/$/, "");
  const floats = trimmed.startsWith("**/") || !/\/|^(\.\.?|~)$/.test(trimmed);
  const steps = trimmed.split("/");
  const firstGlob = steps.findIndex((step) => !isLiteralPath(step));
  const literalSteps = firstGlob < 0 ? steps : steps.slice(0, firstGlob);
  const base = literalSteps.map((step) => `${step.replace(/\\(.)/g, "$1")}/`).join("");
  // Outside Linux, names that differ only in case are one file. Accents may be composed either way anywhere.
  const nocase = restricts && process.platform !== "linux";
  const composed = (name: string): string => (restricts ? name.normalize("NFC") : name);
  const folded = (name: string): string => composed(nocase ? name.toLowerCase() : name);
  const anchored = (root: string, glob: string): ((path: string) => boolean) => {
    const globs = [glob, `${glob}/**`].map(plainParentheses).map(composed);
    const matches = glob ? picomatch(globs, { dot: true, nocase, nonegate: true }) : undefined;
    return (path) => {
      const rest = below(folded(root), folded(path));
      return rest !== undefined && (!matches || (rest ? matches(rest) : glob === "**"));
    };
  };

  const workspace = realPath(cwd);
  const start = absolutePath(workspace, base);
  const glob = steps.slice(literalSteps.length).join("/");
  const roots = restricts
    ? [realPath(start), start, absolutePath(cwd, base)]
    : [/^[/~]/.test(base) ? realPath(start) : start];
  const tests = [...new Set(roots)].map((root) => anchored(root, glob));
  if (floats) {
    tests.push(anchored(workspace, `**/${trimmed}`));
    const anywhere = anchored(absolutePath(cwd, "/"), `**/${trimmed}`);
    // The directories above the workspace do not count for what is inside it.
    const isOutside = (path: string): boolean => below(workspace, path) === undefined && below(cwd, path) === undefined;
    if (restricts) tests.push(anchored(cwd, `**/${trimmed}`), (path) => isOutside(path) && anywhere(path));
  }
  return (path) => tests.some((test) => test(path));
}
