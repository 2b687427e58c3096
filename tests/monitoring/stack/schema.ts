// Grafana's published types, joined so that a panel's `type` decides which options it may have.

import type { Dashboard, FieldConfig, Panel, RowPanel, TableFieldOptions } from "@grafana/schema";
import type * as stat from "@grafana/schema/dist/types/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen.d.ts";
import type * as table from "@grafana/schema/dist/types/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen.d.ts";
import type * as timeseries from "@grafana/schema/dist/types/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen.d.ts";

/** JSON has an enum's values, not its members. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

/** Grafana fills in the options that a file leaves out. */
type PanelOf<Type, Options, Custom> = Omit<Panel, "type" | "options" | "fieldConfig"> & {
  type: Type;
  options: Partial<Options>;
  fieldConfig: { defaults: Omit<FieldConfig, "custom"> & { custom?: Partial<Custom> }; overrides: [] };
};

type DataPanel =
  | PanelOf<"stat", stat.Options, never>
  | PanelOf<"table", table.Options, TableFieldOptions>
  | PanelOf<"timeseries", timeseries.Options, timeseries.FieldConfig>;

type Row = Omit<RowPanel, "panels"> & { panels: DataPanel[] };

export type DashboardFile = Json<Omit<Dashboard, "panels"> & { panels: (DataPanel | Row)[] }>;
