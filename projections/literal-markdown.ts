import { Tokenizer, type Tokens } from "marked";

/** Markdown as replies mean it. Where a rule would take characters out of a command, a path or a sum, they stay. */
export class LiteralTokenizer extends Tokenizer {
  /** `[tests]: failed` is a line to read, and no link's definition. */
  override def(): undefined {
    return undefined;
  }

  /** `HEAD~1 … HEAD~3` is not struck. */
  override del(source: string, masked: string, before?: string): Tokens.Del | undefined {
    return source.startsWith("~~") ? super.del(source, masked, before) : undefined;
  }

  /** `2*3*4` is a product. */
  override emStrong(source: string, masked: string, before: string = ""): Tokens.Em | Tokens.Strong | undefined {
    const isOperator = /\w/.test(before) && /^\*+\w/.test(source);
    return isOperator ? undefined : super.emStrong(source, masked, before);
  }

  /** `C:\Users\me\.config` keeps its backslashes, and `__init__` is a name. */
  override escape(source: string): Tokens.Escape | undefined {
    const raw = /^(\\\.(?=\w)|__\w+__)/.exec(source)?.[0];
    return raw ? { type: "escape", raw, text: raw } : super.escape(source);
  }

  /** A `|` in a cell's code would make more cells than there are columns, and those are dropped. */
  override table(source: string): Tokens.Table | undefined {
    const table = super.table(source);
    const mended = table?.raw.replace(/`[^`\n]+`/g, (code) => code.replace(/(?<!\\)\|/g, "\\|"));
    const again = mended && mended !== table?.raw && super.table(mended);
    return table && again ? { ...again, raw: table.raw } : table;
  }

  /** The pattern for an underlined heading is the slowest of all, and is otherwise tried on every paragraph. */
  override lheading(source: string): Tokens.Heading | undefined {
    return /^ {0,3}[=-]+[ \t]*$/m.test(source) ? super.lheading(source) : undefined;
  }
}
