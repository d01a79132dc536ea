// The figures as a Markdown table, a row at a time.
const COLUMNS = { wall: "Wall ms", cpu: "CPU ms", memory: "Peak MB" };

const row = (cells) => `| ${cells.join(" | ")} |`;
const median = (runs, figure) => runs.map((run) => run[figure]).sort((a, b) => a - b)[runs.length >> 1];
const whole = (value) => Math.round(value).toLocaleString("en");

export function heading(hasPi) {
  const titles = Object.values(COLUMNS).flatMap((title) => (hasPi ? [title, "Pi"] : [title]));
  return `${row(["Scenario", ...titles])}\n|---|${"--:|".repeat(titles.length)}`;
}

/** `theirs` is missing where Pi lacks the feature. */
export function line(name, hasPi, ours, theirs) {
  const cells = Object.keys(COLUMNS).flatMap((figure) => {
    const own = median(ours, figure);
    if (!theirs) return hasPi ? [whole(own), ""] : [whole(own)];
    const other = median(theirs, figure);
    return [whole(own), own ? `${whole(other)} (${(other / own).toFixed(1)}×)` : whole(other)];
  });
  return row([`\`${name}\``, ...cells]);
}
