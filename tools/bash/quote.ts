/** One word for a shell, whatever it holds. */
export function quote(word: string): string {
  return /^[\w./:,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
