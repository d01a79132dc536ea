/** A quick 32-bit FNV-1a hash, for names and fingerprints. It proves nothing against an adversary. */
export function hash32(text: string, seed: number = 0x811c9dc5): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** Nine letters and digits that stand for a text: a form of id that every provider accepts. */
export function shortId(text: string): string {
  const halves = [hash32(text), hash32(text, 0x9e3779b9)].map((half) => half.toString(36).padStart(5, "0"));
  return halves
    .map((half) => half.slice(-5))
    .join("")
    .slice(1);
}
