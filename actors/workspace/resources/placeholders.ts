const PLACEHOLDER =
  /\\?\$(?:(?<bare>\d+(?![.,]?\d)|@|ARGUMENTS\b)|\{(?<braced>\d+|@|ARGUMENTS)(?::-(?<fallback>(?:[^}$]|\$(?!\{))*))?\}|\{@:(?<from>\d+)(?::(?<length>\d+))?\})/g;

/** The quoted program of a tool in whose own language `$1` has a meaning. */
const PROGRAM =
  /\b(?:[gmn]?awk|perl)(?: +-[^\s']*(?:'[^'\n]?')?(?: +\w+=[^\s']*| +'[^'\n]'| +[^\s'-](?= ))?){0,9} +'[^']{1,2000}'/g;

/** A quote opens only at the start of a word, and only if it closes. */
const WORD = /(["'])(.*?)(?<!\\)\1(\S*)|\S+/gs;

export function followedBy(text: string, request: string): string {
  return request ? `${text}\n\n${request}` : text;
}

export function splitArguments(text: string): { value: string; index: number }[] {
  return Array.from(text.matchAll(WORD), ({ 0: word, 1: quote, 2: quoted = "", 3: tail, index }) => ({
    value: quote ? quoted.replaceAll(`\\${quote}`, quote) + tail : word,
    index,
  }));
}

/** Where a template's placeholders start. A bare number that does not count on from `$1` is a price. */
function placesIn(template: string): Set<number> {
  const blanked = template.replace(PROGRAM, (program) => program.replace(/\$(?=\d)/g, " "));
  const found = [...blanked.matchAll(PLACEHOLDER)];
  const numbers = new Set(found.map(({ groups }) => Number(groups?.bare ?? groups?.braced)));
  let last = 0;
  while (numbers.has(last + 1)) last++;
  const isPrice = (number: number): boolean => number < 1 || number > last;
  return new Set(found.flatMap(({ groups, index }) => (isPrice(Number(groups?.bare)) ? [] : index)));
}

/** One pass, so a `$1` in what was typed stays. What no placeholder takes follows the template, and is never dropped. */
export function fillTemplate(template: string, typed: string): string {
  const words = splitArguments(typed);
  const places = placesIn(template);
  const taken: [number, number][] = [];
  const take = (start: number, end: number): string => {
    taken.push([start, end]);
    return words
      .slice(start, end)
      .map(({ value }) => value)
      .join(" ");
  };
  const filled = template.replace(PLACEHOLDER, (whole, bare, braced, fallback = "", from, length, index) => {
    if (!places.has(index)) return whole;
    if (whole.startsWith("\\")) return whole.slice(1);
    const which: string | undefined = bare ?? braced;
    const start = Math.max((Number(which ?? from) || 0) - 1, 0);
    const text = take(start, start + (/^\d/.test(which ?? "") ? 1 : Number(length ?? Infinity)));
    return (which === "ARGUMENTS" ? typed : text) || fallback;
  });
  const left = words.find((_, at) => !taken.some(([start, end]) => start <= at && at < end));
  return followedBy(filled, left === words[0] ? typed : typed.slice(left?.index ?? typed.length));
}
