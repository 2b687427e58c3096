// The project's monitoring files, parsed.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

export const path = (name) => fileURLToPath(new URL(`../../../${name}`, import.meta.url));
export const text = (name) => readFileSync(path(name), "utf8");
export const yaml = (name) => parse(text(name));

export const dashboard = JSON.parse(text("grafana/dashboards/ninegrid.json"));
/** Every panel that shows data, those in collapsed rows included. */
export const panels = dashboard.panels.flatMap((panel) => (panel.type === "row" ? panel.panels : [panel]));
export const alerts = yaml("config/prometheus/alerts.yml").groups.flatMap((group) => group.rules);
