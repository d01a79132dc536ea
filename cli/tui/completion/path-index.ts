import fuzzysort from "fuzzysort";

const MAX_MATCHES = 50;
/** Scoring a path costs some fifty times as much as testing it, so only the likeliest are scored. */
const MAX_SCORED = 1000;
const LONGEST_RANKED = 255;

function withoutAccents(text: string): string {
  return /[^\0-\x7f]/.test(text) ? text.normalize("NFKD").replace(/\p{M}/gu, "") : text;
}

function lettersOf(word: string): string[] {
  return [...word].map((letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);
}

/** Files, and their folders, which end in a slash, to be found by some of their letters. */
export class PathIndex {
  readonly #paths: string[] = [];
  readonly #plain: string[] = [];
  readonly #folders = new Set<string>([""]);

  get size(): number {
    return this.#paths.length;
  }

  add(path: string): void {
    const folder = path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
    if (!this.#folders.has(folder)) {
      this.#folders.add(folder);
      this.add(folder);
    }
    this.#paths.push(path);
    this.#plain.push(withoutAccents(path));
  }

  /** The paths that hold the letters of each word in order, best first. */
  search(query: string): string[] {
    const found = fuzzysort.go(query, this.#likeliest(query), { limit: MAX_MATCHES, threshold: 0 });
    return found.map(({ target }) => target);
  }

  /** First come those with the last word whole in their name, then anywhere, then the rest. Each kind shortest first. */
  #likeliest(query: string): string[] {
    const words = withoutAccents(query).trim().split(/\s+/).map(lettersOf);
    const inOrder = words.map((letters) => `(?=${letters.map((letter) => `[^${letter}]*${letter}`).join("")})`);
    const holdsLetters = new RegExp(`^${inOrder.join("")}`, "iu");
    const whole = words.at(-1)?.join("");
    const [inName, inPath] = [new RegExp(`${whole}[^/]*/?$`, "iu"), new RegExp(`${whole}`, "iu")];
    const byRank: string[][] = [];
    this.#plain.forEach((plain, index) => {
      if (!holdsLetters.test(plain)) return;
      const kind = inName.test(plain) ? 0 : inPath.test(plain) ? 1 : 2;
      const rank = kind * (LONGEST_RANKED + 1) + Math.min(plain.length, LONGEST_RANKED);
      byRank[rank] ??= [];
      if (byRank[rank].length < MAX_SCORED) byRank[rank].push(this.#paths[index] as string);
    });
    return byRank.flat().slice(0, MAX_SCORED);
  }
}
