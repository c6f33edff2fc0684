// The dashboards as they are shipped.

import { readdirSync, readFileSync } from "node:fs";
import type { Dashboard, Panel } from "@grafana/grafana-foundation-sdk/dashboard";

export const FOLDER = new URL("../../", import.meta.url);

/** The text of each JSON file, by name. */
export function shipped(): Map<string, string> {
  const names = readdirSync(FOLDER).filter((name) => name.endsWith(".json"));
  return new Map(names.map((name) => [name, readFileSync(new URL(name, FOLDER), "utf8")]));
}

export function panelsOf(board: Dashboard): Panel[] {
  return (board.panels ?? []).flatMap((panel) => ("panels" in panel ? panel.panels : [panel]));
}
