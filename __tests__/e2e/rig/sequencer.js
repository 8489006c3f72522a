const { default: Sequencer } = require("@jest/test-sequencer");

const LONGEST_FIRST = [
  "packing-differential",
  "migrate-modules",
  "deploy-workflow",
  "eks-shapes",
  "karpenter-new-cluster",
  "karpenter-existing-cluster",
  "manual",
  "lifecycle-variants",
  "lifecycle",
  "install-git",
  "recover",
  "install",
  "diff",
  "gke-lifecycle",
];

/** Starts the longest files first, so that none is left to run alone at the end. */
module.exports = class extends Sequencer {
  sort(tests) {
    const longest = LONGEST_FIRST.flatMap((name) => tests.filter(({ path }) => path.endsWith(`/${name}.test.ts`)));
    return [...longest, ...super.sort(tests).filter((test) => !longest.includes(test))];
  }
};
