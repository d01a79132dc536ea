import { UsageError } from "../events/common/errors.ts";
import { FLAGS, type FlagName } from "./flags.ts";

/** A word that is no flag. One that follows an unknown flag is that flag's value, unless it turns out to take none. */
export interface Word {
  text: string;
  after?: string;
}

/** A command line, in Pi's grammar: short flags of several letters, and long ones that extensions will claim. */
export class Arguments {
  readonly words: Word[] = [];
  readonly files: string[] = [];
  readonly unknown: Map<string, string | true> = new Map();
  readonly #values = new Map<string, string[]>();

  constructor(argv: readonly string[]) {
    const rest = argv.toReversed();
    const optional = (): string | undefined => (/^[-@]/.test(rest.at(-1) ?? "") ? undefined : rest.pop());
    let flagsAreOver = false;
    for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
      const [, dashes, given = "", inline] = (!flagsAreOver && /^(--?)([a-z][\w.-]*)(?:=(.*))?$/is.exec(word)) || [];
      if (word === "--" && !flagsAreOver) flagsAreOver = true;
      else if (!dashes && /^@\S/.test(word)) this.files.push(word.slice(1));
      else if (!dashes) this.words.push({ text: word });
      else {
        const name = dashes === "--" ? given : [...FLAGS].find(([, { short }]) => short === given)?.[0];
        if (!name)
          throw new UsageError(
            `There is no option ${word}. \`reprise --help\` lists them. A prompt may start with - after --.`,
          );
        const flag = FLAGS.get(name);
        if (!flag) this.#addUnknown(name, inline, inline === undefined ? optional() : undefined);
        else if (flag.value) this.#add(name, inline ?? (flag.value.startsWith("[") ? (optional() ?? "") : rest.pop()));
        else if (inline === undefined) this.#add(name, "");
        else throw new UsageError(`--${name} takes no value.`);
      }
    }
  }

  has(name: FlagName): boolean {
    return this.#values.has(name);
  }

  /** The last one counts. */
  get(name: FlagName): string | undefined {
    return this.#values.get(name)?.at(-1);
  }

  all(name: FlagName): string[] | undefined {
    return this.#values.get(name);
  }

  list(name: FlagName): string[] | undefined {
    return this.get(name)
      ?.split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  }

  /** Rewrites the `@files` and the file of `--schema`. */
  changePaths(change: (path: string) => string): void {
    for (const paths of [this.files, this.all("schema") ?? []]) paths.splice(0, paths.length, ...paths.map(change));
  }

  #add(name: string, value: string | undefined): void {
    if (value === undefined) throw new UsageError(`--${name} needs a value: ${FLAGS.get(name)?.value}.`);
    if (!this.#values.get(name)?.push(value)) this.#values.set(name, [value]);
  }

  #addUnknown(name: string, inline: string | undefined, next: string | undefined): void {
    this.unknown.set(name, inline ?? next ?? true);
    if (next !== undefined) this.words.push({ text: next, after: name });
  }
}
