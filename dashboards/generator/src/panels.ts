// The four kinds of panel, each with the same look on every dashboard.

import * as bargauge from "@grafana/grafana-foundation-sdk/bargauge";
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as table from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import type { Colours } from "./colours.js";
import { type Collector, lastSuccess, max } from "./promql.js";

export const DATASOURCE = { type: "prometheus", uid: "${datasource}" };

export type Panel = stat.PanelBuilder | bargauge.PanelBuilder | table.PanelBuilder | timeseries.PanelBuilder;
export type Unit = "none" | "locale" | "short" | "percentunit" | "s" | "bytes" | "reqps" | "dateTimeAsLocal";
/** Colours by value: the first is for everything below the second's threshold. */
export type Levels = [base: string, ...steps: [from: number, colour: string][]];

interface Frame {
  title: string;
  description: string;
  /** Of 24 columns. */
  width: number;
}

/** Legends and their queries. */
type Queries = Record<string, string>;

function framed<P extends Panel>(panel: P, frame: Frame, height: number, unit: Unit): P {
  panel.title(frame.title).description(frame.description).span(frame.width).height(height);
  panel.datasource(DATASOURCE).unit(unit);
  return panel;
}

const refId = (index: number): string => String.fromCharCode("A".charCodeAt(0) + index);

function target(expr: string, index: number): prometheus.DataqueryBuilder {
  return new prometheus.DataqueryBuilder()
    .refId(refId(index))
    .datasource(DATASOURCE)
    .editorMode(prometheus.QueryEditorMode.Code)
    .expr(expr);
}

function thresholds([base, ...steps]: Levels): dashboard.ThresholdsConfigBuilder {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))]);
}

function paint(panel: Panel, colours: Colours = {}): void {
  for (const [name, fixedColor] of Object.entries(colours)) {
    panel.overrideByName(name, [{ id: "color", value: { mode: dashboard.FieldColorModeId.Fixed, fixedColor } }]);
  }
}

const lastValue = (): common.ReduceDataOptionsBuilder =>
  new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]).values(false);

/** One number, as it is at the end of the time range. */
export function headline(spec: Frame & { unit: Unit; query: string; levels?: Levels }): Panel {
  return framed(new stat.PanelBuilder(), spec, 3, spec.unit)
    .withTarget(target(spec.query, 0).instant())
    .reduceOptions(lastValue())
    .graphMode(common.BigValueGraphMode.None)
    .thresholds(thresholds(spec.levels ?? ["text"]));
}

/** Keeps counting when the exporter is gone. Red from three of the collector's default intervals. */
export function dataAge(collector: Collector, intervalMinutes: number): Panel {
  return headline({
    title: "Data age",
    description: `Time since the ${collector} collector last succeeded. By default it polls every ${intervalMinutes} min.`,
    width: 3,
    unit: "s",
    query: `time() - ${max("", `max_over_time(${lastSuccess(collector)}[1d])`)}`,
    levels: ["green", [3 * 60 * intervalMinutes, "red"]],
  });
}

export function bars(spec: Frame & { unit: Unit; queries: Queries; colours?: Colours; colour?: string }): Panel {
  const panel = framed(new bargauge.PanelBuilder(), spec, 9, spec.unit)
    .targets(Object.entries(spec.queries).map(([name, expr], i) => target(expr, i).legendFormat(name).instant()))
    .reduceOptions(lastValue())
    .orientation(common.VizOrientation.Horizontal)
    .displayMode(common.BarGaugeDisplayMode.Basic)
    .namePlacement(common.BarGaugeNamePlacement.Left)
    .min(0)
    .thresholds(thresholds([spec.colour ?? "blue"]));
  paint(panel, spec.colours);
  return panel;
}

export function graph(spec: Frame & { unit: Unit; queries: Queries; stacked?: true; colours?: Colours }): Panel {
  const targets = Object.entries(spec.queries).map(([name, expr], i) => {
    // $__rate_interval is at least four minimum steps. Twenty minutes span four of the slowest polls.
    const step = expr.includes("$__rate_interval") ? "5m" : "1m";
    return target(expr, i).legendFormat(name).range().interval(step);
  });
  const panel = framed(new timeseries.PanelBuilder(), spec, 9, spec.unit)
    .targets(targets)
    .min(0)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .lineWidth(spec.stacked ? 1 : 2)
    .fillOpacity(spec.stacked ? 70 : 0)
    .stacking(new common.StackingConfigBuilder().mode(common.StackingMode[spec.stacked ? "Normal" : "None"]))
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).displayMode(common.LegendDisplayMode.List))
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    );
  paint(panel, spec.colours);
  return panel;
}

export interface Column {
  name: string;
  unit: Unit;
  query: string;
  levels?: Levels;
}

interface Listing extends Frame {
  /** The labels that name a row, in order. A user or partition links to its own view. */
  labels: string[];
  /** Rows are sorted by the first, largest first. */
  columns: [Column, ...Column[]];
  colours?: Record<string, Colours>;
}

const SCOPE = "${datasource:queryparam}&${slurm_cluster:queryparam}&${cluster:queryparam}&${__url_time_range}";
const VIEWS: Record<string, { title: string; uid: string }> = {
  user: { title: "This user's efficiency", uid: "slurm-efficiency" },
  partition: { title: "This partition's queue", uid: "slurm-queue" },
};
const COLOURED_TEXT = { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorText } };

function labelStyle(label: string, colours: Colours | undefined): dashboard.DynamicConfigValue[] {
  const style: dashboard.DynamicConfigValue[] = [
    { id: "displayName", value: label.charAt(0).toUpperCase() + label.slice(1) },
    // Without this, a user or partition with a numeric name is formatted as a number.
    { id: "unit", value: "string" },
  ];
  const view = VIEWS[label];
  if (view) {
    const url = `/d/${view.uid}?${SCOPE}&var-${label}=\${__value.raw:percentencode}`;
    style.push({ id: "links", value: [{ title: view.title, url }] });
  }
  if (colours) {
    const options = Object.fromEntries(Object.entries(colours).map(([value, color]) => [value, { color }]));
    style.push(COLOURED_TEXT, { id: "mappings", value: [{ type: dashboard.MappingType.ValueToText, options }] });
  }
  return style;
}

export function listing(spec: Listing): Panel {
  const panel = framed(new table.PanelBuilder(), spec, 9, "none")
    .targets(spec.columns.map(({ query }, i) => target(query, i).instant().format(prometheus.PromQueryFormat.Table)))
    .minWidth(70)
    .thresholds(thresholds(["text"]))
    .sortBy([new common.TableSortByFieldStateBuilder().displayName(spec.columns[0].name).desc(true)]);
  const field = (index: number): string => (spec.columns.length > 1 ? `Value #${refId(index)}` : "Value");
  const order = [...spec.labels, ...spec.columns.map((_, index) => field(index))];
  panel.withTransformation({ id: "merge", options: {} }).withTransformation({
    id: "organize",
    options: { excludeByName: { Time: true }, indexByName: Object.fromEntries(order.map((name, i) => [name, i])) },
  });
  for (const label of spec.labels) {
    panel.overrideByName(label, labelStyle(label, spec.colours?.[label]));
  }
  for (const [index, { name, unit, levels }] of spec.columns.entries()) {
    panel.overrideByName(field(index), [
      { id: "displayName", value: name },
      { id: "unit", value: unit },
      ...(levels ? [COLOURED_TEXT, { id: "thresholds", value: thresholds(levels).build() }] : []),
    ]);
  }
  return panel;
}
