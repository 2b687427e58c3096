// The dashboard file, without data.

import assert from "node:assert/strict";
import { test } from "node:test";
import ts from "typescript";
import { dashboard, panels, path } from "./files.js";

/** Compiles a dashboard as an object literal, where unknown keys are errors too. */
function schemaErrors(candidate) {
  const options = {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.Preserve,
    lib: ["lib.es2022.d.ts"],
    types: [],
  };
  const file = path("tests/monitoring/stack/candidate.ts");
  const source = `export const it: import("./schema").DashboardFile = ${JSON.stringify(candidate)};`;
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === file ? source : ts.sys.readFile(name));
  const errors = ts.getPreEmitDiagnostics(ts.createProgram([file], options, host));
  return errors.map((error) => ts.flattenDiagnosticMessageText(error.messageText, "\n"));
}

test("the dashboard fits Grafana's schema", () => {
  assert.deepEqual(schemaErrors(dashboard), []);
});

for (const [right, wrong, complaint] of [
  ['"gridPos":', '"gridPosition":', /gridPosition/],
  ['"w":8', '"w":"8"', /'string' is not assignable to type 'number'/],
  ['"displayMode":"list"', '"displayMode":"lists"', /lists/],
  ['"fillOpacity":', '"fillOpaque":', /fillOpaque/],
  ['"type":"query"', '"type":"question"', /question/],
]) {
  test(`the schema refuses ${wrong}`, () => {
    const broken = JSON.parse(JSON.stringify(dashboard).replace(right, wrong));
    assert.match(schemaErrors(broken).join("\n"), complaint);
  });
}

test("every panel has a description and a unit, and follows the variables", () => {
  for (const { title, description, fieldConfig, datasource, targets } of panels) {
    assert.ok(description && fieldConfig.defaults.unit && targets.length > 0, title);
    assert.equal(datasource.uid, "${datasource}", title);
    for (const { expr } of targets) {
      assert.doesNotMatch(expr, /ninegrid_(?!host_)\w+\b(?!\{engine="\$engine", instance="\$instance"\})/, title);
    }
  }
});

test("no two panels share an id or a place", () => {
  const squares = dashboard.panels.flatMap(({ gridPos: { x, y, w, h } }) => {
    assert.ok(x + w <= 24);
    return Array.from({ length: w * h }, (_, n) => `${x + (n % w)},${y + Math.floor(n / w)}`);
  });
  assert.equal(new Set(squares).size, squares.length);
  assert.equal(new Set(dashboard.panels.map((panel) => panel.id)).size, dashboard.panels.length);
});
