// Every query of the dashboard and the alerts, asked of a Prometheus that scrapes two real runs:
// one in-process and one on a host. NINEGRID names the binary, built with the feature `nats`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, before, describe, test } from "node:test";
import { stringify } from "yaml";
import { alerts, dashboard, panels, path, text, yaml } from "./files.js";
import { accepts, eventually, freeAddress, start, stopAll } from "./programs.js";

/** The panels that a healthy run may leave at zero. */
const QUIET = ["Border moves", "Queue full", "Rejections", "Refused and missed ticks", "Host refusals"];
/** Both runs have this name, so only `instance` tells them apart. */
const ENGINE = "default";

const folder = mkdtempSync(join(tmpdir(), "ninegrid-"));
const [prometheus, nats, host, inProcess, onHost] = await Promise.all(Array.from({ length: 5 }, freeAddress));

const scrape = async (address) => (await fetch(`http://${address}/metrics`)).text();

async function api(endpoint, parameters) {
  const response = await fetch(`http://${prometheus}/api/v1/${endpoint}?${new URLSearchParams(parameters)}`);
  const { status, error, data } = await response.json();
  assert.equal(status, "success", error);
  return data;
}

const instant = async (query) => (await api("query", { query })).result;

function interpolate(query, instance) {
  const variables = { engine: ENGINE, instance, __rate_interval: "20s", __range: "15m" };
  return query.replace(/\$(\w+)/g, (word, name) => variables[name] ?? assert.fail(word));
}

/** Asks as Grafana would, and returns the series that have a number to draw. */
async function draw(target, instance) {
  const [query, end] = [interpolate(target.expr, instance), Date.now() / 1000];
  const { result } = await (target.instant
    ? api("query", { query })
    : api("query_range", { query, start: end - 60, end, step: 1 }));
  const numbers = ({ value, values = [value] }) => values.map(([, sample]) => Number(sample)).filter(Number.isFinite);
  return result
    .map((series) => ({ labels: series.metric, numbers: numbers(series) }))
    .filter(({ numbers }) => numbers.length > 0);
}

function startPrometheus(targets) {
  const config = yaml("config/prometheus/prometheus.yml");
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.rule_files = config.rule_files.map((file) => path(`config/prometheus/${file}`));
  config.scrape_configs[0].static_configs = [{ targets }];
  writeFileSync(join(folder, "prometheus.yml"), stringify(config));
  start(
    "prometheus",
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${prometheus}`,
  );
}

function startLoad(address, ...flags) {
  const run = [`--scenario=${path("tests/monitoring/stack/busy.toml")}`, "--seconds=600", "--bands=3", "--clients=1", "--kill-band-every=20"];
  start(process.env.NINEGRID, "load", ...run, `--metrics=${address}`, ...flags);
}

describe("on real runs", () => {
  before(async () => {
    startPrometheus([inProcess, onHost, host]);
    startLoad(inProcess);
    const [ip, port] = nats.split(":");
    start("nats-server", "--addr", ip, "--port", port);
    await eventually(() => accepts(nats));
    start(process.env.NINEGRID, "host", `--nats=nats://${nats}`, "--name=remote", `--metrics=${host}`);
    await eventually(() => accepts(host));
    startLoad(onHost, `--nats=nats://${nats}`);
    await eventually(async () => {
      const underWay =
        "count_over_time(ninegrid_ticks_total[1m]) >= 5 and ignoring (band) increase(ninegrid_band_restarts_total[20s]) > 1";
      assert.equal((await instant(underWay)).length, 2);
      assert.notDeepEqual(await instant("rate(ninegrid_host_requests_total[20s]) > 0"), []);
    });
  });

  after(async () => {
    await stopAll();
    rmSync(folder, { recursive: true });
  });

  test("promtool accepts the scrapes", async () => {
    for (const address of [inProcess, onHost, host]) {
      const input = await scrape(address);
      assert.match(input, /^ninegrid_/m);
      execFileSync("promtool", ["check", "metrics"], { input });
    }
  });

  test("the docs list exactly a host's metrics", async () => {
    const listed = (page, pattern) => [...page.matchAll(pattern)].map(([, name, type]) => `${name} ${type}`).sort();
    assert.deepEqual(
      listed(text("docs/metrics.md"), /^\| `(ninegrid_host_\w+)` \| (\w+)/gm),
      listed(await scrape(host), /^# TYPE (\w+) (\w+)/gm),
    );
  });

  test("the variables offer the engine and both its instances", async () => {
    const offered = {};
    for (const { name, query } of dashboard.templating.list.filter(({ type }) => type === "query")) {
      const [, selector, label] = interpolate(query, inProcess).match(/^label_values\((.+), (\w+)\)$/);
      offered[name] = await api(`label/${label}/values`, { "match[]": selector });
    }
    assert.deepEqual(offered, { engine: [ENGINE], instance: [inProcess, onHost].sort() });
  });

  for (const { title, targets } of panels) {
    test(`the panel ${title} has data`, async () => {
      for (const instance of [inProcess, onHost]) {
        const drawn = [];
        for (const target of targets) {
          const series = await draw(target, instance);
          assert.notDeepEqual(series, [], target.expr);
          for (const [, label] of target.legendFormat?.matchAll(/\{\{(\w+)\}\}/g) ?? []) {
            assert.ok(
              series.every(({ labels }) => label in labels),
              `${target.expr} has no label ${label}`,
            );
          }
          drawn.push(...series.flatMap(({ numbers }) => numbers));
        }
        assert.ok(QUIET.includes(title) || drawn.some((number) => number > 0), "it is all zero");
      }
    });
  }

  test("the table says where each instance's bands run", () =>
    eventually(async () => {
      const [target] = panels.find(({ title }) => title === "Where each band runs").targets;
      for (const [instance, name] of [
        [inProcess, "local"],
        [onHost, "remote"],
      ]) {
        const rows = (await draw(target, instance)).map(({ labels }) => `${labels.band} ${labels.host}`);
        assert.deepEqual(rows.sort(), [`0 ${name}`, `1 ${name}`, `2 ${name}`]);
      }
    }));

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
      assert.match(restart.annotations.summary, new RegExp(`^Band \\d of ${ENGINE} was rebuilt`));
    }));
});
