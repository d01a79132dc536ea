// The patch format that OpenAI's models are trained on, known as V4A.

export interface Hunk {
  /** Lines to find first, in order, such as a class and then a method. */
  anchors: string[];
  lines: { sign: " " | "-" | "+"; text: string }[];
  isAtEnd?: boolean;
}

export interface FilePatch {
  action: "Add" | "Update" | "Delete";
  path: string;
  moveTo?: string;
  hunks: Hunk[];
}

function addLine(file: FilePatch, line: string): void {
  const last = file.hunks.at(-1);
  const moveTo = /^\*\*\* Move to: (.+)/.exec(line)?.[1];
  if (moveTo && file.action === "Update") file.moveTo = moveTo.trim();
  else if (line.trim() === "*** End of File" && last) last.isAtEnd = true;
  else if (line.startsWith("@@") && file.action === "Update") {
    const anchor = line.replace(/^@@( -\d[\d,]* \+\d[\d,]* @@.*)?/, "").trim();
    if (!last || last.lines.length > 0) file.hunks.push({ anchors: [], lines: [] });
    if (anchor) file.hunks.at(-1)?.anchors.push(anchor);
  } else if (line !== "\\ No newline at end of file") {
    // An empty line is context that has lost its space.
    const sign = line[0] ?? " ";
    if (!{ Add: "+", Update: " +-", Delete: "" }[file.action].includes(sign) && line !== "")
      throw new Error(file.action === "Add" ? "each line of a new file must start with +" : "it is no line of a hunk");
    if (!last) file.hunks.push({ anchors: [], lines: [] });
    file.hunks.at(-1)?.lines.push({ sign: sign as "+", text: line.slice(1) });
  }
}

export function parsePatch(input: string): FilePatch[] {
  const lines = input.split(/\r?\n/);
  const [begin, end] = [
    lines.findIndex((line) => line.trim() === "*** Begin Patch"),
    lines.findLastIndex((line) => line.trim() === "*** End Patch"),
  ];
  if (begin < 0 || end < begin)
    throw new Error("The patch must start with *** Begin Patch and end with *** End Patch.");
  const files: FilePatch[] = [];
  for (let at = begin + 1; at < end; at++) {
    const line = lines[at] ?? "";
    const [, action, path] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(line) ?? [];
    const file = files.at(-1);
    const isSpacing = line === "" && /^(\*\*\* |@@)/.test(lines[at + 1] ?? "");
    try {
      if (path) files.push({ action: action as FilePatch["action"], path: path.trim(), hunks: [] });
      else if (isSpacing || /^\*\*\* (Begin|End) Patch/.test(line)) continue;
      else if (file) addLine(file, line);
      else throw new Error("it should be *** Add File:, *** Update File: or *** Delete File:, and a path");
    } catch (error) {
      throw new Error(`Line ${at + 1} of the patch is wrong: ${(error as Error).message}. Nothing was changed.`);
    }
  }
  if (files.length === 0) throw new Error("The patch names no file.");
  return files;
}

export function pathsOf(files: readonly FilePatch[]): string[] {
  return files.flatMap(({ path, moveTo }) => (moveTo ? [path, moveTo] : [path]));
}
