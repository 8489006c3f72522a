// `keelson migrate` with the real google provider, against the stand-in for Google's APIs.
import { expectMigration } from "./migrate/gke";
import { needs } from "./rig";

needs({ sources: ["modules/gke-37.1.0"] }).test("a cluster of Google's module moves, and no pool is rolled", () =>
  expectMigration("gke.tf", ["batch", "general"], ["batch"]),
);

test("so does a cluster of plain resources", () => expectMigration("gke-plain.tf", ["general"]));
