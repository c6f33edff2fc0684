import capacity from "./dashboards/capacity.js";
import efficiency from "./dashboards/efficiency.js";
import queue from "./dashboards/queue.js";
import scheduler from "./dashboards/scheduler.js";

/** Defaults that the SDK adds and that Grafana's schema has no place for. */
const STRAYS = new Set(["auto", "auto_min", "auto_count", "footer"]);
const withoutStrays = (key: string, value: unknown): unknown => (STRAYS.has(key) ? undefined : value);

/** The text of each JSON file, by name. */
export const generated = new Map(
  [queue, scheduler, efficiency, capacity].map((board) => [
    `${board.uid}.json`,
    `${JSON.stringify(board, withoutStrays, 2)}\n`,
  ]),
);
