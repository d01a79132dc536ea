export type FileChange = {
  path: string;
  before: string | null;
  after: string | null;
  modeBefore?: number;
  modeAfter?: number;
  ignored?: true;
};
export type Origin = { commit?: string; prefix?: string; manifest: string };
