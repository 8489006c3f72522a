import { mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { isToken, listFolder, UNKNOWN_TEXT } from "../../../constructs/core";
import { readRendered } from "../../../constructs/kubernetes/helm/rendered";
import { HelmRenderer } from "../../../constructs/kubernetes/helm/renderer";
import { withStandIns } from "../../../constructs/kubernetes/helm/stand-ins";
import { definitionIn } from "../../../constructs/kubernetes/objects/crd";
import { loadFleet } from "../../../stacks";
import { WIDGET_CRD } from "../../support/objects";
import { scratchProject } from "../../support/synth";

const environment = { ...process.env };
afterEach(() => (process.env = { ...environment }));

/** A pulled chart, and a `helm` that prints `output` for it. Each `render` is a new run of Keelson. */
function printing(output: string, files = {}) {
  const folder = dirname(scratchProject({ output, "web-1.0.0/Chart.yaml": "name: web", ...files }));
  writeFileSync(join(folder, "helm"), `#!/bin/sh\ncat >/dev/null\ncat '${folder}/output'\n`, { mode: 0o755 });
  Object.assign(process.env, { PATH: `${folder}:${environment.PATH}`, XDG_CACHE_HOME: folder });
  const render = ({ chart = "oci://example.com/web", values = {}, fresh = false } = {}) =>
    new HelmRenderer(folder).render(
      { name: "web", values, chart: { chart, version: "1.0.0", ownValues: {} } },
      () => ({ apis: [], mayServe: () => false }),
      { fresh },
    );
  const cache = join(folder, "keelson/rendered");
  return { folder, render, kept: () => readdirSync(cache).map((name) => join(cache, name)) };
}

const crdWith = (versions: string, before = "") => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
${before}spec:
  group: example.com
  names: { kind: Widget }
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
${versions}`;

const schemaIn = ({ objects }) => definitionIn(objects[0].object)!.served.get("example.com/v1")!();

describe("the schema of a pulled chart's CRD", () => {
  test("is parsed only when it is read, and once for all runs", () => {
    const { folder, render, kept } = printing(stringify(WIDGET_CRD));
    const rendering = render();
    expect([...definitionIn(rendering.objects![0].object)!.served.keys()]).toEqual(["example.com/v1"]);
    const [own, ...others] = kept();
    expect(others).toEqual([]);

    const schema = schemaIn(rendering);
    expect(schema).toMatchObject({ properties: { spec: { required: ["size", "colour"] } } });
    const [parsed] = kept().filter((file) => file !== own);
    writeFileSync(parsed, '[{}, { "type": "from the cache" }]');
    expect(schemaIn(render())).toEqual({ type: "from the cache" });

    // Without its file, or with half of it, the schema is parsed again, and Helm is not needed for that.
    rmSync(join(folder, "output"));
    writeFileSync(parsed, "[{");
    expect(schemaIn(render())).toEqual(schema);
    rmSync(parsed);
    expect(schemaIn(render())).toEqual(schema);
  });

  const plain = "        type: object\n";
  test.each([
    ["two versions", stringify(WIDGET_CRD)],
    ["Windows' line ends", stringify(WIDGET_CRD).replaceAll("\n", "\r\n")],
    ["no line end after it", crdWith(`${plain}        title: a`)],
    ["a comment at the margin", crdWith(`${plain}# a\n        title: a\n    served: true\n`)],
    ["a list that goes on at the margin", crdWith("        required: [a,\nb]\n    served: true\n")],
    ["a version in one line", crdWith(`${plain}  - { name: v2, schema: { openAPIV3Schema: { type: string } } }\n`)],
    ["an anchor that is used outside", crdWith("        title: &a v2\n  - name: *a\n")],
    ["an alias from outside", crdWith("        title: *a\n", "  labels: { a: &a b }\n")],
    ["an alias of all of it", crdWith(`${plain}  - name: v2\n    schema: *a\n`).replace("schema:", "schema: &a")],
    ["its key in a note", crdWith(plain, "  annotations:\n    a: |\n      openAPIV3Schema:\n        type: string\n")],
    ["a property of its name", crdWith(`        properties:\n          openAPIV3Schema:\n    ${plain}`)],
  ])("is what a parse of the whole text gives, with %s", (_, text) => {
    const { objects } = readRendered(text, () => false);
    expect(schemaIn({ objects })).toEqual(expect.any(Object));
    const { render } = printing(text);
    for (const fresh of [false, false, true]) expect(render({ fresh }).objects).toEqual(objects);
  });

  test("holds a token where the chart printed a value that only Terraform knows", () => {
    const values = { size: UNKNOWN_TEXT };
    const { render } = printing(crdWith(`        enum: [${withStandIns(values).values.size}]\n`));
    expect(schemaIn(render())).toEqual({ enum: [expect.stringMatching(/^unknown/)] });
    expect(schemaIn(render({ values })).enum.map(isToken)).toEqual([true]);
  });
});

test("a local chart is not looked into if a CRD's schema is not YAML", () => {
  const { folder, render } = printing(crdWith("        type: a: b\n"));
  expect(render({ chart: join(folder, "web-1.0.0") })).toEqual({ unrendered: "unknown-values" });
});

test("an object depends on a lookup that its template reaches through includes, even in a circle", () => {
  const printed = (name) => `---\n# Source: web/templates/${name}.yaml\nkind: ConfigMap\nmetadata: { name: ${name} }\n`;
  const { render } = printing(printed("a") + printed("b"), {
    "web-1.0.0/templates/a.yaml": '{{ include "one" . }}',
    "web-1.0.0/templates/b.yaml": "",
    "web-1.0.0/templates/_helpers.tpl":
      '{{ define "one" }}{{ include "two" . }}{{ end }}{{ define "two" }}{{ include "one" . }}{{ lookup "v1" }}{{ end }}',
  });
  expect(render().objects!.map(({ dependsOnLookup }) => dependsOnLookup)).toEqual([true, undefined]);
});

test("a chart's files are listed in order, through links, and without those that leave the repository", () => {
  const folder = dirname(scratchProject({ "repo/web/a": "", "repo/web/B": "", "repo/shared/c/d": "", secret: "" }));
  const [repository, chart] = [join(folder, "repo"), join(folder, "repo/web")];
  mkdirSync(join(chart, "charts"));
  symlinkSync("../../shared", join(chart, "charts/shared"));
  symlinkSync("../../../secret", join(repository, "shared/c/e"));
  expect(listFolder(chart).files).toEqual(["B", "a", "charts/shared/c/d", "charts/shared/c/e"]);
  expect(listFolder(chart, undefined, realpathSync(repository)).outside).toEqual(["charts/shared/c/e"]);
});

test("a chart is told of the kinds that come before it, also through other releases, and of no later ones", () => {
  const chart = (dependsOn) => ({ chart: "./web", dependsOn });
  const cluster = {
    kind: "kubernetes",
    releases: { early: chart([]), middle: chart(["crds"]), late: chart(["middle"]) },
    manifests: { crds: { objects: [WIDGET_CRD], dependsOn: ["early"] } },
  };
  const { folder } = printing("", {
    "web/Chart.yaml": "name: web",
    "fleet.yaml": stringify({ version: 1, clusters: { shop: cluster } }),
  });
  const render = jest.spyOn(HelmRenderer.prototype, "render");
  loadFleet(join(folder, "fleet.yaml"), { render: true });
  const told = Object.fromEntries(render.mock.calls.map(([{ key }, capabilities]) => [key, capabilities().apis]));
  render.mockRestore();
  expect(told).toEqual({ early: [], middle: ["example.com/v1/Widget"], late: ["example.com/v1/Widget"] });
});
