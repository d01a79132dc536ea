import { UserError } from "../../../events/common/errors.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { Environment } from "./environment.ts";

/**
 * - `active` tools are declared to the model unless the user's selection leaves them out.
 * - `builtin` tools are declared if the selection, or its default, names them.
 * - `reserve` tools are declared if the selection names them, or something switches them on.
 * - `unlisted` tools are declared only if something switches them on.
 */
export type ToolStanding = "active" | "builtin" | "reserve" | "unlisted";

interface Registration {
  tool: Tool;
  standing: ToolStanding;
}

/** The tools that a session knows, and which of them the model is shown. */
export class Toolbox {
  /** A tool hides earlier ones of its name, until it is removed. */
  readonly #byName = new Map<string, Registration[]>();
  /** What this session switched on and off. It may name tools that have not arrived yet. */
  #chosen = new Map<string, boolean>();
  #isConcealed: (tool: Tool) => boolean = () => false;
  #activeTools?: Map<string, Tool>;
  #offer?: { name: string; beside: readonly string[]; isDue(): boolean };
  readonly #select: Environment["selectTools"];
  readonly #onChange: () => void;

  constructor(select: Environment["selectTools"], onChange: () => void) {
    this.#select = select;
    this.#onChange = onChange;
  }

  /** Returns the way to remove it. */
  add(tool: Tool, standing: ToolStanding = "active"): () => void {
    if (!/^[\w-]{1,128}$/.test(tool.name ?? ""))
      throw new UserError(`"${tool.name}" cannot name a tool: use letters, digits, _ and -.`);
    if (!tool.parameters || typeof tool.parameters !== "object")
      throw new UserError(`The tool ${tool.name} has no schema of its parameters.`);
    // One that takes another's place is about the same things, unless it says otherwise.
    const { subjects } = this.#byName.get(tool.name)?.at(-1)?.tool ?? {};
    const heir =
      subjects && !tool.subjects && Object.setPrototypeOf({ ...tool, subjects }, Object.getPrototypeOf(tool));
    const registration: Registration = { tool: heir || tool, standing };
    this.#byName.set(tool.name, [...(this.#byName.get(tool.name) ?? []), registration]);
    this.#changed();
    return (): void => {
      const rest = this.#byName.get(tool.name)?.filter((other) => other !== registration) ?? [];
      if (rest.length) this.#byName.set(tool.name, rest);
      else this.#byName.delete(tool.name);
      this.#changed();
    };
  }

  get(name: string): Tool | undefined {
    return this.#byName.get(name)?.at(-1)?.tool;
  }

  all(): Tool[] {
    return [...this.#byName.keys()].flatMap((name) => this.get(name) ?? []);
  }

  active(): Tool[] {
    return [...this.#activeByName().values()];
  }

  /** The active tools that the model is shown. */
  declared(): Tool[] {
    return [...this.active(), ...this.#offered()].filter((tool) => !this.#isConcealed(tool));
  }

  /**
   * Shows the model a reserve tool while it is due, and the built-in tools that it stands `beside` are active. The
   * user's selection may leave it out. It is never active by this, so it goes as soon as it is no longer due.
   */
  offer(name: string, beside: readonly string[], isDue: () => boolean): void {
    this.#offer = { name, beside, isDue };
    // A resumed session has adopted its tools already.
    this.#chosen.delete(name);
    this.#changed();
  }

  /** Takes over the choice that was made when the model was shown these tools. */
  adopt(declared: readonly string[], off: readonly string[]): void {
    this.choose(
      declared.filter((name) => name !== this.#offer?.name),
      off,
    );
  }

  /** Tools that pass this test stay active for other tools to call, and the model is not shown them. */
  conceal(test: (tool: Tool) => boolean): void {
    this.#isConcealed = test;
    this.#changed();
  }

  /** The tools that settings and flags switch on, whatever this session has chosen. */
  selected(): string[] {
    return this.#select(this.#namesOf("active", "builtin", "reserve"), this.#namesOf("active"));
  }

  isActive(name: string): boolean {
    return this.#activeByName().has(name);
  }

  /** The tools that are off although they are no reserve. */
  inactiveNames(): string[] {
    return this.#namesOf("active", "builtin").filter((name) => !this.isActive(name));
  }

  /** Exactly these are on, from the next request. */
  setActive(names: readonly string[]): void {
    this.choose(names, [...this.#byName.keys()]);
  }

  /** Switches these on as well, after those that are on already, so that the order stays. */
  activate(names: readonly string[]): void {
    this.choose(
      [...this.#activeByName().keys(), ...[...this.#chosen].flatMap(([name, isOn]) => (isOn ? [name] : [])), ...names],
      this.inactiveNames(),
    );
  }

  choose(on: readonly string[], off: readonly string[]): void {
    this.#chosen = new Map(on.map((name) => [name, true]));
    for (const name of off) if (!this.#chosen.has(name)) this.#chosen.set(name, false);
    this.#changed();
  }

  /** The tool that a call may reach, or what the model is told instead. */
  reach(name: string, isNested: boolean): Tool | string {
    const active = isNested ? undefined : this.#activeByName().get(name);
    if (active) return active;
    const reachable = [...this.active(), ...this.#offered()];
    // Models also write `Read`, or `functions.read`.
    const plain = (one: string): string =>
      one
        .replace(/^.*[.:/]/, "")
        .replace(/[_-]/g, "")
        .toLowerCase();
    const [alike, rival] = this.get(name) ? [] : reachable.filter((tool) => plain(tool.name) === plain(name));
    const tool = this.get(name) ?? (rival ? undefined : alike);
    if (isNested && tool?.exposure === "model-only") return `Only the model itself may call ${name}.`;
    if (tool && (reachable.includes(tool) || (isNested && tool.callableWhileInactive))) return tool;
    return `There is no tool named ${name}. The tools are: ${reachable.map((one) => one.name).join(", ") || "none"}.`;
  }

  #offered(): Tool[] {
    if (!this.#offer?.isDue()) return [];
    const { name, beside } = this.#offer;
    const [tool, builtins] = [this.get(name), this.#namesOf("builtin")];
    if (!tool || this.isActive(name) || this.#chosen.get(name) === false) return [];
    if (!beside.every((other) => builtins.includes(other) && this.isActive(other))) return [];
    return this.#select(this.#namesOf("active", "builtin", "reserve"), [name]).includes(name) ? [tool] : [];
  }

  #namesOf(...standings: ToolStanding[]): string[] {
    return [...this.#byName].flatMap(([name, stack]) =>
      standings.includes((stack.at(-1) as Registration).standing) ? [name] : [],
    );
  }

  #activeByName(): Map<string, Tool> {
    if (!this.#activeTools) {
      const names = [...this.#chosen.keys(), ...this.selected()].filter((name) => this.#chosen.get(name) ?? true);
      this.#activeTools = new Map(
        names.flatMap((name) => (this.#byName.has(name) ? [[name, this.get(name) as Tool]] : [])),
      );
    }
    return this.#activeTools;
  }

  #changed(): void {
    this.#activeTools = undefined;
    this.#onChange();
  }
}
