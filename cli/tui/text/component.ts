/**
 * Anything on screen. A row holds text, SGR colours and OSC 8 links, is no wider than `width`, and closes every style
 * that it opens. `invalidate` drops whatever the component has kept from an earlier theme.
 */
export interface Component {
  render(width: number): string[];
  invalidate?(): void;
}
