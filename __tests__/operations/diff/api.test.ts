import { diff, isDestructive } from "cdktf-keelson/operations";
import { scratchFile } from "../../support/synth";

const fleet = (web) => ({
  version: 1,
  clusters: {
    dev: { kind: "kubernetes", releases: { web: { chart: "oci://example.com/web", version: "1.0.0", ...web } } },
  },
});

test("a test can assert that a change replaces nothing", () => {
  const { changes } = diff(fleet({}), fleet({ version: "2.0.0" }));
  expect(changes).toMatchObject([{ effect: "update", path: "version", after: "2.0.0" }]);
  expect(changes.filter(isDestructive)).toEqual([]);
});

test("a destructive change is listed until it is acknowledged", () => {
  const [old, fresh] = [scratchFile(JSON.stringify(fleet({}))), fleet({ namespace: "shop" })];
  expect(diff(old, fresh).unacknowledged).toEqual(["dev-addons:helm_release.web"]);
  expect(diff(old, fresh, { acknowledge: ["helm_release.web"] }).unacknowledged).toEqual([]);
});

test("a fleet with errors throws them", () => {
  expect(() => diff(fleet({}), fleet({ chrat: "x" }))).toThrow("schema/unknown-key");
});

test("an error in the new fleet counts, even in a cluster that was not edited", () => {
  expect(() => diff(fleet({ chrat: "x" }), fleet({ chrat: "x" }))).toThrow("schema/unknown-key");
});
