// What the lines of a test run or a build mean, going by the habits that most runners and compilers share.

/** Every line that reports a failure holds one of these, so a huge output can be sifted with a plain search. */
export const FAILURE_WORDS: readonly string[] = [
  ...["rror", "RROR", "ERR!", "ERR_", "fail", "Fail", "FAIL", "fatal", "Fatal", "FATAL", "CRITICAL", "panic", "not ok"],
  ...["xception", "Traceback", "ssertion", "egmentation", "undefined reference", "imed out", "denied", "not found"],
  ...["No such file", "CONFLICT", "***", "✗", "✘", "✖", "✕", "×", "●", "❌"],
];

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const PASS = anyOf(
  /^\s*(ok\b|[✓✔√]|PASS\b|--- PASS|=== (RUN|PAUSE|CONT)|# Subtest|Compiling |Downloa[a-z]+ )|Failures: 0, Errors: 0,/,
  /(\.\.\. ?(ok|skipped.*|ignored.*|expected failure)|\b(PASSED|SKIPPED|XFAIL|Passed)\b[^a-z]*( sec)?|\[ +OK \].*)$/,
);
const FAILURE = anyOf(
  /^\s*(not ok\b|[✗✘✖✕×●❌]|E {2,}\S|Traceback \(|\d+\) \S|_{3,} .* _{3,}$|---- .* stdout ----)/,
  /\b(FAIL(ED|URES?|ING)?|ERRORS?|FATAL|CRITICAL|CONFLICT|ERR!|panicked at|Segmentation fault|undefined reference)(?![\w-])/,
  /(^|[\s:[(])([Ee]rror|[Ff]atal|panic|Failure)( ?\[[\w-]+\]| [A-Z]+\d+)?[:\]!]|^\s*(npm )?error\b|^\s+\d+:\d+\s+error\s/,
  /(^|: |thread "[^"]*" )\s*[\w.$]*(Error|Exception)( \[\w+\])?(:|$)|Assertion.* failed|: \*\*\* |level"?[=:] ?"?(error|fatal)/,
);
const WARNING = /(^|[\s:[(])([Ww]arn(ing)?|WARN(ING)?|\w+Warning)\b/;
const SUSPECT = /(?<!\b0 |\bno )\b([Ff]ail(ed|ing|ures?)|[Tt]imed out|denied|not found|No such file)\b(?![:=] ?0\b)/;
/** Source code that speaks of errors reports none. */
const CODE = /^\s+(?!\w*(Error|Exception)\b)[\w"'/*}.].*[{;,]$|^(export|function|async|const|import|def|fn|pub) /;
/** A frame of a stack that lies in the runner or the runtime, or a field that says nothing of the failure. */
const NOISE = anyOf(
  /^\s*(at |❯ )?.*(node:internal|node:async_hooks|\(node:\w+:|\(<anonymous>\))/,
  /^\s*(at|❯) .*(node_modules|\/usr\/share\/nodejs)\//,
  /^\s*at (java\.base\/|(java|jdk|sun|junit|org\.(junit|opentest4j|apache\.maven|gradle))\.)/,
  /^\s*(at \/rustc\/|\d+: (core|std|__rustc)::)/,
  /^\s*(duration_ms: .*|---|\.\.\.|[-=_⎯─]{8,}.{0,12})?\s*$/,
);

export type Meaning = "pass" | "failure" | "warning" | "suspect" | "noise" | "other";

/** Patterns look only this far into a line, which bounds their cost. */
const JUDGED_LENGTH = 400;

export function meaningOf(line: string): Meaning {
  const text = line.slice(0, JUDGED_LENGTH);
  if (PASS.test(text)) return "pass";
  if (CODE.test(text) && !/^\s*(not ok|E {2}|\d+[:)])/.test(text)) return "other";
  if (FAILURE.test(text)) return "failure";
  if (WARNING.test(text)) return "warning";
  if (SUSPECT.test(text)) return "suspect";
  return NOISE.test(text) ? "noise" : "other";
}
