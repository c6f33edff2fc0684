// @grafana/schema has types and no validator, so the JSON becomes a TypeScript literal for the compiler to judge.

import { fileURLToPath } from "node:url";
import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";
import ts from "typescript";
import { panelsOf } from "../files.js";

const COMPOSABLE = "@grafana/schema/dist/esm/raw/composable";
const PRELUDE = `
import type { Dashboard, Panel, TableFieldOptions } from "@grafana/schema";
import type * as bargauge from "${COMPOSABLE}/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen";
import type * as stat from "${COMPOSABLE}/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as table from "${COMPOSABLE}/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as timeseries from "${COMPOSABLE}/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

// JSON holds an enum's values, not its members.
type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
type Options = { bargauge: bargauge.Options; stat: stat.Options; table: table.Options; timeseries: timeseries.Options };
type Custom = { table: Partial<TableFieldOptions>; timeseries: timeseries.FieldConfig };
`;

function asTypeScript(board: Dashboard): string {
  const claim = (value: unknown, type: string): string =>
    value === undefined ? "" : `(${JSON.stringify(value)}) satisfies Json<${type}>;\n`;
  const panels = panelsOf(board).map(
    (panel) =>
      claim(panel, "Panel") +
      claim(panel.options, `Options["${panel.type}"]`) +
      claim(panel.fieldConfig?.defaults.custom, `Custom["${panel.type}"]`),
  );
  return PRELUDE + claim(board, "Dashboard") + panels.join("");
}

export function schemaErrors(board: Dashboard): string[] {
  // The file is never written. Its place decides where the imports are found.
  const path = fileURLToPath(new URL("literal.ts", import.meta.url));
  const options: ts.CompilerOptions = {
    strict: true,
    skipLibCheck: true,
    types: [],
    lib: ["lib.es2022.d.ts"],
    module: ts.ModuleKind.Preserve,
  };
  const host = ts.createCompilerHost(options);
  const readFile = host.readFile;
  host.readFile = (name) => (name === path ? asTypeScript(board) : readFile(name));
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([path], options, host));
  return diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
}
