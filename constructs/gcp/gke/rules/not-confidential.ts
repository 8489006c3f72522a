import { quote, type Rule } from "../../../core";
import { machineFamilyOf } from "../../machines";
import type { NodePoolSubject } from ".";

// Families that are not named are not judged, since Google keeps adding to those that can.
const NEVER = ["c2", "c4a", "e2", "g1", "g2", "n1", "n2", "n4a", "t2a", "t2d"];
/** SEV is AMD's, and TDX is Intel's. */
const SEV = { lacking: ["a3", "c3", "c4", "n4"], example: "n2d-standard-4" };
const TDX = { lacking: ["c2d", "c3d", "c4d", "n2d", "n4d"], example: "c3-standard-4" };

export const notConfidential: Rule<NodePoolSubject> = {
  name: "gke/not-confidential",
  severity: "error",
  summary: "A Confidential VM needs a processor with its technology, and a cluster of them has no other pool.",
  *check({ pool: { machineType, confidential }, cluster }) {
    if (cluster.confidentialNodes && confidential === false) {
      yield {
        path: ["confidential"],
        message: "Every node of this cluster is a Confidential VM.",
        fix: "Remove this key.",
      };
    }
    if (!confidential && !cluster.confidentialNodes) return;
    const technology = typeof confidential === "string" ? confidential : "SEV";
    const { lacking, example } = technology === "TDX" ? TDX : SEV;
    if (![...NEVER, ...lacking].includes(machineFamilyOf(machineType) ?? "")) return;
    yield {
      path: ["machineType"],
      message: `${quote(machineType)} cannot be a Confidential VM with ${technology}.`,
      fix: `Use a machine type such as ${quote(example)}.`,
    };
  },
};
