/** Where an import tells what it does. */
export interface ImportReport {
  /** One line about what was brought over. */
  done(line: string): void;
  /** Something that was left behind on purpose, and why. */
  skipped(what: string, why: string): void;
  /** Something that should have come over and did not. The message names it. */
  failed(message: string): void;
  /** Something came over, but not whole. */
  warn(message: string): void;
  progress(label: string, done: number, total: number): void;
}

/** From a Pi agent directory to reprise's. */
export interface Route {
  from: string;
  to: string;
  report: ImportReport;
}
