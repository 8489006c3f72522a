import { testExample } from "./karpenter/steps";
import { needsKarpenter } from "./rig/karpenter";

needsKarpenter("modules/karpenter-21_19_0").describe("the real Karpenter on a new cluster, with Pod Identity", () =>
  testExample("karpenter-new-cluster.yaml"),
);
