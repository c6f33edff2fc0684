// The Prometheus rules of Grafana's dashboard-linter, under its names, and our own on layout and on All.

import { readFileSync } from "node:fs";
import type { Dashboard, Panel, VariableModel } from "@grafana/grafana-foundation-sdk/dashboard";
import { VariableRefresh } from "@grafana/grafana-foundation-sdk/dashboard";
import type { Dataquery } from "@grafana/grafana-foundation-sdk/prometheus";
import * as units from "@grafana/grafana-foundation-sdk/units";
import { parser } from "@prometheus-io/lezer-promql";
import { parse } from "yaml";
import { FOLDER, panelsOf } from "../files.js";

export interface Finding {
  rule: string;
  dashboard: string;
  panel?: string;
}

type Rules<Subject> = Record<string, (subject: Subject) => boolean>;

const UNITS = new Set<unknown>(Object.values(units));
const DATASOURCE = "${datasource}";
const GRID_WIDTH = 24;

/** The text of each node of one type in a query, and that of the call around it. */
function nodes(query: string, type: string): { text: string; call: string }[] {
  const valid = query.replaceAll("$__rate_interval", "1234s").replaceAll("$__range", "1d");
  const found: { text: string; call: string }[] = [];
  parser.parse(valid).iterate({
    enter({ node }) {
      if (node.name !== type) return;
      let call = node.parent;
      while (call && call.name !== "FunctionCall") call = call.parent;
      found.push({ text: valid.slice(node.from, node.to), call: call ? valid.slice(call.from, call.to) : "" });
    },
  });
  return found;
}

const RATE = /^(rate|irate|increase)\(/;
const parses = (query: string): boolean => query !== "" && nodes(query, "⚠").length === 0;
const selectsBy = (label: string) => (query: string) =>
  nodes(query, "VectorSelector").every(({ text }) => text.includes(`${label}=~"$${label}"`));

/** A cluster-wide metric under a picker, which stands for All. */
const FOR_ALL = /^(slurm_(?:cluster|pending|reason|ready)_\w+)\{.*"\$(?:partition|user)"/;

const TARGET_RULES: Rules<string> = {
  "target-promql-rule": parses,
  "target-job-rule": selectsBy("job"),
  "target-instance-rule": selectsBy("instance"),
  "target-rate-interval-rule": (query) =>
    nodes(query, "MatrixSelector").every(({ text, call }) => !RATE.test(call) || text.endsWith("[1234s]")),
  "target-counter-agg-rule": (query) =>
    nodes(query, "VectorSelector").every(({ text, call }) => !/^\w+_total\b/.test(text) || RATE.test(call)),
  "all-counts-once-rule": (query) =>
    nodes(query, "VectorSelector").every(({ text }) => {
      const whole = FOR_ALL.exec(text)?.[1];
      return !whole || query.includes(`unless on () ${whole}{`);
    }),
};

const PANEL_RULES: Rules<Panel> = {
  "panel-datasource-rule": (panel) => panel.datasource?.uid === DATASOURCE,
  "panel-title-description-rule": (panel) => Boolean(panel.title && panel.description),
  "panel-no-targets-rule": (panel) => Boolean(panel.targets?.length),
  "panel-units-rule": ({ fieldConfig }) => {
    const overrides = fieldConfig?.overrides.flatMap(({ properties }) => properties.filter(({ id }) => id === "unit"));
    return UNITS.has(fieldConfig?.defaults.unit) && (overrides ?? []).every(({ value }) => UNITS.has(value));
  },
  "panel-inside-grid-rule": ({ gridPos }) => gridPos !== undefined && gridPos.x + gridPos.w <= GRID_WIDTH,
};

const variables = (board: Dashboard, type: string): VariableModel[] =>
  (board.templating?.list ?? []).filter((variable) => variable.type === type);
const picker = (name: string) => (board: Dashboard) =>
  variables(board, "query").some((v) => v.name === name && v.multi && v.allValue === ".+");

const DASHBOARD_RULES: Rules<Dashboard> = {
  "uneditable-dashboard": (board) => board.editable === false,
  "template-datasource-rule": (board) =>
    variables(board, "datasource").some(({ name, query }) => name === "datasource" && query === "prometheus"),
  "template-job-rule": picker("job"),
  "template-instance-rule": picker("instance"),
  "template-label-promql-rule": (board) =>
    variables(board, "query").every(({ query }) =>
      parses(/^label_values\((.+), \w+\)$/.exec(String(query))?.[1] ?? ""),
    ),
  "template-on-time-change-reload-rule": (board) =>
    variables(board, "query").every(({ refresh }) => refresh === VariableRefresh.OnTimeRangeChanged),
  "data-age-in-sight-rule": (board) =>
    panelsOf(board).some(({ title, gridPos }) => title === "Data age" && !gridPos?.y),
};

function broken<Subject>(rules: Rules<Subject>, subjects: Subject[]): string[] {
  return Object.entries(rules).flatMap(([name, holds]) => (subjects.every(holds) ? [] : [name]));
}

export function lint(board: Dashboard): Finding[] {
  const dashboard = board.title ?? "";
  const inPanels = panelsOf(board).flatMap((panel) => {
    const queries = (panel.targets ?? []).map((target) => (target as Dataquery).expr);
    const rules = [...broken(PANEL_RULES, [panel]), ...broken(TARGET_RULES, queries)];
    return rules.map((rule) => ({ rule, dashboard, panel: panel.title ?? "" }));
  });
  return [...broken(DASHBOARD_RULES, [board]).map((rule) => ({ rule, dashboard })), ...inPanels];
}

/** The exceptions in `.lint`. */
export function excused(): Finding[] {
  const file: { exclusions: Record<string, { entries: Omit<Finding, "rule">[] }> } = parse(
    readFileSync(new URL(".lint", FOLDER), "utf8"),
  );
  return Object.entries(file.exclusions).flatMap(([rule, { entries }]) => entries.map((entry) => ({ rule, ...entry })));
}
