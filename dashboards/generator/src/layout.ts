// What every dashboard has: pickers, links to the others, and a first screen above its further rows.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DATASOURCE, type Panel } from "./panels.js";
import { series } from "./promql.js";

/** Grafana 10.4's. Later versions migrate it on loading. */
const SCHEMA_VERSION = 39;
const TAG = "slurm-exporter";

function picker(name: string, label: string, source: string, values = name): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(DATASOURCE)
    .query(`label_values(${source}, ${values})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
}

function withAll(variable: dashboard.QueryVariableBuilder): dashboard.QueryVariableBuilder {
  return variable.includeAll(true).current({ text: "All", value: "$__all" });
}

/** One value or All. All is `.*`, which also matches the cluster-wide series that lack the label. */
function oneOrAll(name: string, label: string, source: string): dashboard.QueryVariableBuilder {
  return withAll(picker(name, label, source)).allValue(".*");
}

export const partitionPicker = (metric: string): dashboard.QueryVariableBuilder =>
  oneOrAll("partition", "Partition", series(metric));
export const userPicker = (...metrics: string[]): dashboard.QueryVariableBuilder =>
  oneOrAll("user", "User", series("", `__name__=~"${metrics.join("|")}"`));

function clusterPickers(): dashboard.QueryVariableBuilder[] {
  // Until an exporter has read its cluster's name, the choice is empty and matches the build info.
  const named = '__name__=~"slurm_cluster_info|slurm_exporter_build_info", name="$slurm_cluster"';
  const chosen = `{${named}, cluster="$cluster"}`;
  return [
    picker("slurm_cluster", "Cluster", "slurm_cluster_info", "name").description("ClusterName in slurm.conf."),
    picker("cluster", "Cluster label", `{${named}}`).description(
      "Tells apart clusters of the same name. Empty if you set no cluster label.",
    ),
    // With no all-value, All expands to this cluster's exporters alone.
    withAll(picker("job", "Job", chosen))
      .multi(true)
      .hide(dashboard.VariableHide.HideVariable),
    withAll(picker("instance", "Exporter", chosen)).multi(true),
  ];
}

interface Layout {
  name: string;
  question: string;
  from: string;
  pickers: dashboard.QueryVariableBuilder[];
  firstScreen: Panel[];
  rows: Record<string, Panel[]>;
}

export function layOut({ name, question, from, pickers, firstScreen, rows }: Layout): dashboard.Dashboard {
  const others = new dashboard.DashboardLinkBuilder("Slurm")
    .type(dashboard.DashboardLinkType.Dashboards)
    .tags([TAG])
    .includeVars(true)
    .keepTime(true);
  const datasource = new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus");
  const board = new dashboard.DashboardBuilder(`Slurm / ${name}`)
    .uid(`slurm-${name.toLowerCase()}`)
    .description(question)
    .tags([TAG])
    .readonly()
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .time({ from, to: "now" })
    .refresh("5m")
    .variables([datasource, ...clusterPickers(), ...pickers]);

  let id = 0;
  const add = (panels: Panel[]): void => {
    for (const panel of panels) board.withPanel(panel.id(++id));
  };
  add(firstScreen);
  for (const [title, panels] of Object.entries(rows)) {
    board.withRow(new dashboard.RowBuilder(title).id(++id));
    add(panels);
  }
  // The SDK's default placement hides the links in a menu.
  const { placement: _, ...link } = others.build();
  return { ...board.build(), schemaVersion: SCHEMA_VERSION, annotations: { list: [] }, links: [link] };
}
