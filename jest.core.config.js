const all = require("./jest.e2e.config");

// The end-to-end tests that CI runs: one pass through each promise. A file that is not listed runs in `test:e2e` only.
const FILES = ["lifecycle", "package/install", "diff", "validate", "node-pools-differential"];

module.exports = {
  ...all,
  testMatch: FILES.map((name) => `<rootDir>/__tests__/e2e/${name}.test.ts`),
  globals: {
    programs: [
      ...["terraform", "helm", "kubectl", "kube-apiserver", "kube-controller-manager", "etcd"],
      ...["moto_server", "aws", "openssl", "node"],
    ],
  },
};
