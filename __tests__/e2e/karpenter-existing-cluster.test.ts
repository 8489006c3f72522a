import { testExample } from "./karpenter/steps";
import { needsKarpenter } from "./rig/karpenter";

needsKarpenter("modules/karpenter-21_19_0").describe("the real Karpenter on an existing cluster, with IRSA", () =>
  testExample("karpenter-existing-cluster.yaml"),
);
