import type { Component } from "../text/component.ts";

/** A component that takes the keyboard. `data` is one key or paste, as the terminal sent it. */
export interface Focusable extends Component {
  handleInput(data: string): unknown;
}
