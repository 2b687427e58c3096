// Every query of the dashboard and the alerts, asked of a Prometheus that scrapes a real run.
// NINEGRID names the binary.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, before, describe, test } from "node:test";
import { stringify } from "yaml";
import { alerts, dashboard, panels, path, yaml } from "./files.js";
import { eventually, freeAddress, start, stopAll } from "./programs.js";

/** The panels that a healthy run may leave at zero. */
const QUIET = ["Border moves", "Queue full", "Rejections", "Refused and missed ticks"];

const folder = mkdtempSync(join(tmpdir(), "ninegrid-"));
const [prometheus, engine] = [await freeAddress(), await freeAddress()];
const variables = { __rate_interval: "20s", __range: "15m" };

const scrape = async (address) => (await fetch(`http://${address}/metrics`)).text();

async function api(endpoint, parameters) {
  const response = await fetch(`http://${prometheus}/api/v1/${endpoint}?${new URLSearchParams(parameters)}`);
  const { status, error, data } = await response.json();
  assert.equal(status, "success", error);
  return data;
}

const instant = async (query) => (await api("query", { query })).result;
const interpolate = (query) => query.replace(/\$(\w+)/g, (word, name) => variables[name] ?? assert.fail(word));

/** Asks as Grafana would, and returns the series that have a number to draw. */
async function draw(target) {
  const [query, end] = [interpolate(target.expr), Date.now() / 1000];
  const { result } = await (target.instant ? api("query", { query }) : api("query_range", { query, start: end - 60, end, step: 1 }));
  const numbers = ({ value, values = [value] }) => values.map(([, text]) => Number(text)).filter(Number.isFinite);
  return result.map((series) => ({ labels: series.metric, numbers: numbers(series) })).filter(({ numbers }) => numbers.length > 0);
}

function startPrometheus(targets) {
  const config = yaml("config/prometheus/prometheus.yml");
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.rule_files = config.rule_files.map((file) => path(`config/prometheus/${file}`));
  config.scrape_configs[0].static_configs = [{ targets }];
  writeFileSync(join(folder, "prometheus.yml"), stringify(config));
  start("prometheus", `--config.file=${folder}/prometheus.yml`, `--storage.tsdb.path=${folder}/data`, `--web.listen-address=${prometheus}`);
}

describe("on a real run", () => {
  before(async () => {
    startPrometheus([engine]);
    const run = ["--scene=small", "--seconds=600", "--bands=3", "--clients=1", "--kill-band-every=20"];
    start(process.env.NINEGRID, "load", ...run, `--metrics=${engine}`);
    await eventually(async () => {
      const enough = "count_over_time(ninegrid_ticks_total[1m]) >= 5 and on (engine) increase(ninegrid_band_restarts_total[20s]) > 1";
      assert.notDeepEqual(await instant(enough), []);
    });
  });

  after(async () => {
    await stopAll();
    rmSync(folder, { recursive: true });
  });

  test("promtool accepts the scrape", async () => {
    const input = await scrape(engine);
    assert.match(input, /^ninegrid_ticks_total/m);
    execFileSync("promtool", ["check", "metrics"], { input });
  });

  test("the variables offer the engine and its instance", async () => {
    for (const { name, query } of dashboard.templating.list.filter(({ type }) => type === "query")) {
      const [, selector, label] = interpolate(query).match(/^label_values\((.+), (\w+)\)$/);
      [variables[name]] = await api(`label/${label}/values`, { "match[]": selector });
    }
    assert.ok(variables.engine);
    assert.equal(variables.instance, engine);
  });

  for (const { title, targets } of panels) {
    test(`the panel ${title} has data`, async () => {
      const drawn = [];
      for (const target of targets) {
        const series = await draw(target);
        assert.notDeepEqual(series, [], target.expr);
        for (const [, label] of target.legendFormat?.matchAll(/\{\{(\w+)\}\}/g) ?? []) {
          assert.ok(series.every(({ labels }) => label in labels), `${target.expr} has no label ${label}`);
        }
        drawn.push(...series.flatMap(({ numbers }) => numbers));
      }
      assert.ok(QUIET.includes(title) || drawn.some((number) => number > 0), "it is all zero");
    });
  }

  for (const { alert, expr } of alerts) {
    test(`the alert ${alert} reads what is exported`, async () => {
      await instant(expr);
      for (const metric of expr.match(/\b(ninegrid_\w+|up)\b/g)) {
        assert.notDeepEqual(await instant(metric), [], `there is no ${metric}`);
      }
      // Silence could also come from operands whose labels don't match.
      const withoutThresholds = expr.replace(/(>|==) [\d.]+/g, ">= 0");
      assert.notDeepEqual(await instant(withoutThresholds), [], withoutThresholds);
    });
  }

  test("the run's faults fire the restart alert", () =>
    eventually(async () => {
      const firing = (await api("alerts")).alerts.filter(({ state }) => state === "firing");
      const restart = firing.find(({ labels }) => labels.alertname === "NinegridBandRestarts");
      assert.match(restart.annotations.summary, new RegExp(`^Band \\d of ${variables.engine} was rebuilt`));
    }));
});
