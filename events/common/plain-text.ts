const SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()*+][0-~]/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

/**
 * Text that a terminal shows and cannot obey. Whole escape sequences go first, then every other control character
 * but newline and tab, so that a sequence split between two pieces is harmless too.
 */
export function plainText(text: string): string {
  return text.search(CONTROLS) < 0 ? text : text.replace(SEQUENCES, "").replace(CONTROLS, "");
}

/** Text that stays text in XML or HTML, between tags. */
export function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** The same, also between double quotes. */
export function escapeMarkup(text: string): string {
  return escapeText(text).replaceAll('"', "&quot;");
}

/** Text that stays text in a regular expression. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
