/** A file as a tool showed it to the model or wrote it. A file tool puts this in its result's `details`, as `seen`. */
export interface SeenFile {
  path: string;
  /** A digest of the file, and then each range of lines that has not been shown, as in `digest 7-7 2001-Infinity`. */
  version: string;
  /** While the disk says this of the file, it holds that version and need not be read. */
  stamp?: string;
}

/** Ends the version of a file whose result did not reach the model whole. */
export const WITHHELD = " 1-Infinity";

/** The custom message that tells the model of somebody else's changes. Its `details.files` give their versions. */
export const FILES_CHANGED = "files-changed";
