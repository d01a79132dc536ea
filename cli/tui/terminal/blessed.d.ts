// The part of blessed's `Program` that reprise uses. Rows and columns count from 0.
declare module "blessed/lib/program.js" {
  export default class Program {
    constructor(options: { input: NodeJS.EventEmitter; output: NodeJS.WriteStream; tput: false; buffer: true });
    cols: number;
    rows: number;
    on(event: "resize", listener: () => void): void;
    _write(text: string): void;
    flush(): void;
    clear(): void;
    cursorPos(row: number, column: number): void;
    eraseInLine(part: "all"): void;
    deleteLines(count: number): void;
    insertLines(count: number): void;
    setScrollRegion(top: number, bottom: number): void;
    setMode(mode: string): void;
    resetMode(mode: string): void;
    showCursor(): void;
    hideCursor(): void;
    setTitle(title: string): void;
    destroy(): void;
  }
}
