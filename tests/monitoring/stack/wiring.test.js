// The compose file, the provisioning and the rules agree with each other.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { alerts, path, text, yaml } from "./files.js";

const { services } = yaml("config/compose.yaml");
const { prometheus, grafana } = services;
const flag = (name) => prometheus.command.find((word) => word.startsWith(`--${name}=`)).split("=")[1];

/** The project's file that a service sees at `inside`. */
function mounted(service, inside) {
  const [from, to] = service.volumes.map((volume) => volume.split(":")).find(([, to]) => inside.startsWith(to));
  return `config/${from}${inside.slice(to.length)}`;
}

test("both services listen on loopback alone, and can reach it", () => {
  assert.deepEqual(
    Object.values(services).map((service) => service.network_mode),
    ["host", "host"],
  );
  assert.match(flag("web.listen-address"), /^127\.0\.0\.1:/);
  assert.equal(grafana.environment.GF_SERVER_HTTP_ADDR, "127.0.0.1");
});

test("Grafana finds Prometheus, and knows how often it scrapes", () => {
  const [source] = yaml(mounted(grafana, "/etc/grafana/provisioning/datasources/prometheus.yml")).datasources;
  assert.equal(source.url, `http://${flag("web.listen-address")}`);
  assert.equal(source.jsonData.timeInterval, yaml(mounted(prometheus, flag("config.file"))).global.scrape_interval);
});

test("Grafana finds the dashboard, and is the version whose schema is checked", () => {
  const [provider] = yaml(mounted(grafana, "/etc/grafana/provisioning/dashboards/ninegrid.yml")).providers;
  const home = grafana.environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH;
  assert.ok(home.startsWith(provider.options.path) && existsSync(path(mounted(grafana, home))));
  const { devDependencies } = JSON.parse(text("tests/monitoring/stack/package.json"));
  assert.equal(grafana.image, `grafana/grafana:${devDependencies["@grafana/schema"]}`);
});

test("every alert is documented, and tested both firing and quiet", () => {
  const documented = text("docs/metrics.md").match(/(?<=^\| `)Ninegrid\w+/gm);
  assert.deepEqual(
    documented,
    alerts.map(({ alert }) => alert),
  );
  const cases = yaml("config/prometheus/alerts.test.yml").tests.flatMap((group) => group.alert_rule_test);
  for (const { alert } of alerts) {
    const fires = cases.filter(({ alertname }) => alertname === alert).map(({ exp_alerts }) => exp_alerts.length > 0);
    assert.ok(fires.includes(true) && fires.includes(false), alert);
  }
});
