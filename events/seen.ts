/** A file as a tool showed it to the model or wrote it. A file tool puts this in its result's `details`, as `seen`. */
export interface SeenFile {
  path: string;
  /** A digest of the file, and then each range of lines that has not been shown, as in `digest 7-7 2001-Infinity`. */
  version: string;
}

/** Ends the version of a file whose result did not reach the model whole. */
export const WITHHELD = " 1-Infinity";
