import assert from "node:assert/strict";
import { test } from "node:test";
import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";
import { shipped } from "../files.js";
import { generated } from "../generated.js";
import { excused, type Finding, lint } from "./lint.js";
import { schemaErrors } from "./schema.js";

const files = shipped();
const boards: Dashboard[] = [...files.values()].map((text) => JSON.parse(text));
const names = (findings: Finding[]): string[] =>
  findings.map(({ rule, dashboard, panel }) => [rule, dashboard, panel].join(" | ")).sort();

/** The Queue dashboard with one fault. */
function spoilt(from: string, to: string): Dashboard {
  const text = files.get("slurm-queue.json") ?? "";
  assert.ok(text.includes(from), from);
  return JSON.parse(text.replace(from, () => to));
}

test("the JSON is what the generator makes", () => {
  for (const name of new Set([...files.keys(), ...generated.keys()])) {
    assert.ok(files.get(name) === generated.get(name), `${name} differs: run npm run generate`);
  }
});

test("the JSON suits both import and provisioning", () => {
  for (const board of boards) {
    assert.ok(!("__inputs" in board) && !("id" in board), board.title);
    assert.match(board.uid ?? "", /^[\w-]{1,40}$/);
  }
  assert.equal(new Set(boards.map(({ uid }) => uid)).size, boards.length);
});

test("the JSON fits @grafana/schema", () => {
  assert.deepEqual(boards.flatMap(schemaErrors), []);
});

test("the schema check finds misspelt keys and bad values", () => {
  assert.match(schemaErrors(spoilt('"graphTooltip"', '"graphToolip"')).join(), /graphToolip/);
  assert.match(schemaErrors(spoilt('"graphMode": "none"', '"graphMode": "nothing"')).join(), /nothing/);
  assert.match(schemaErrors(spoilt('"fillOpacity"', '"fillOpactiy"')).join(), /fillOpactiy/);
});

test("the linter finds exactly what .lint excuses", () => {
  assert.deepEqual(names(boards.flatMap(lint)), names(excused()));
});

test("each linter rule finds its fault", () => {
  const known = names(excused());
  for (const [rule, from, to] of [
    ["uneditable-dashboard", '"editable": false', '"editable": true'],
    ["template-datasource-rule", '"name": "datasource"', '"name": "source"'],
    ["template-label-promql-rule", '"query": "label_values(slurm', '"query": "label_values({slurm'],
    ["template-on-time-change-reload-rule", '"refresh": 2', '"refresh": 1'],
    ["data-age-in-sight-rule", '"Data age"', '"Age"'],
    ["panel-title-description-rule", '"title": "Pending"', '"title": ""'],
    ["panel-no-targets-rule", '"targets"', '"queries"'],
    ["panel-units-rule", '"unit": "s"', '"unit": "seconds"'],
    ["panel-inside-grid-rule", '"w": 4', '"w": 25'],
    ["target-promql-rule", '"expr": "', '"expr": "('],
    ["target-job-rule", '"expr": "', '"expr": "up + '],
    ["target-instance-rule", '"expr": "', '"expr": "up + '],
    ["target-counter-agg-rule", '"expr": "', '"expr": "some_total + '],
    ["target-rate-interval-rule", "[$__rate_interval]", "[1m]"],
    ["all-counts-once-rule", "unless on () slurm_reason_pending_jobs", "unless slurm_reason_pending_jobs"],
  ] as const) {
    const found = names(lint(spoilt(from, to))).filter((name) => !known.includes(name));
    assert.ok(
      found.some((name) => name.startsWith(rule)),
      rule,
    );
  }
});
