import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const ENTRY_FILE = /[\\/]actors[\\/]\w+[\\/]index\.ts$/;
const NAMES_FROM = /^(import|export) (type )?\{([^}]*)\} from "(\.[^"]+)";/gm;

const namesIn = (list) => list.split(",").map((name) => name.trim());

/** The file that declares what `file` exports as `name`. */
function homeOf(name, file) {
  if (!ENTRY_FILE.test(file)) return file;
  const lines = [...readFileSync(file, "utf8").matchAll(NAMES_FROM)];
  const from = lines.find(([, verb, , list]) => verb === "export" && namesIn(list).includes(name))?.[4];
  return from ? homeOf(name, resolve(dirname(file), from)) : file;
}

/** A room's entry file names all that the room offers. The bundle imports past it, so that a run loads only what it uses. */
export const pastEntryFiles = {
  name: "past-entry-files",
  transform: {
    filter: { id: { include: /\.tsx?$/, exclude: /node_modules/ } },
    handler: (code, id) =>
      code.replace(NAMES_FROM, (line, verb, isType, list, from) => {
        const file = resolve(dirname(id), from);
        if (verb === "export" && ENTRY_FILE.test(id)) return "";
        if (!ENTRY_FILE.test(file)) return line;
        const values = isType ? [] : namesIn(list).filter((name) => name && !name.startsWith("type "));
        return values
          .map((name) => `${verb} { ${name} } from ${JSON.stringify(homeOf(name.split(" ")[0], file))};`)
          .join("");
      }),
  },
};
