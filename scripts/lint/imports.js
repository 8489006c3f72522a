// An ESLint rule that holds the layout of docs/contributing/architecture.md.
const { dirname, join, relative, sep } = require("node:path");

const ROOT = join(__dirname, "../..");

/** A folder may import itself, those that it lists, and all that they may. */
const LAYERS = {
  "constructs/core": [],
  "constructs/terraform": ["constructs/core"],
  "constructs/kubernetes": ["constructs/terraform"],
  "constructs/aws": ["constructs/kubernetes"],
  "constructs/gcp": ["constructs/kubernetes"],
  "constructs/karpenter": ["constructs/aws"],
  "constructs/addons": ["constructs/karpenter", "constructs/gcp"],
  "constructs/cluster-api": ["constructs/addons"],
  "constructs/exports": ["constructs/cluster-api"],
  constructs: ["constructs/exports"],
  stacks: ["constructs"],
  operations: ["stacks"],
  cli: ["operations"],
};

const LOADS_CDKTF = /^(cdktf|constructs|@cdktf\/provider-.*)$|\.construct$/;
const MAY_LOAD_CDKTF = /\.construct\.ts$|^constructs\/(index\.ts|exports\/)/;

const fromRoot = (file) => relative(ROOT, file).replaceAll(sep, "/");
const layerOf = (path) => Object.keys(LAYERS).find((layer) => `${path}/`.startsWith(`${layer}/`));
const reaches = (from, to) => from === to || LAYERS[from].some((next) => reaches(next, to));

module.exports = {
  meta: {
    type: "problem",
    messages: {
      direction: "{{from}} may not import {{to}}, which is not below it. Move the fact down, or pass it in.",
      cdktf:
        "Only a *.construct.ts file may load cdktf, so that `check` stays instant. Use `import type`, or `require`.",
      binding: "Import a binding by subpath: the whole package takes seconds to load.",
    },
  },
  create({ filename, report }) {
    const file = fromRoot(filename);
    const check = (node, { isLoadedAtOnce }) => {
      const source = node?.value;
      if (typeof source !== "string") return;
      const [from, to] = [layerOf(file), layerOf(fromRoot(join(dirname(filename), source)))];
      if (source.startsWith(".") && from && to && !reaches(from, to)) {
        report({ node, messageId: "direction", data: { from, to } });
      }
      if (isLoadedAtOnce && LOADS_CDKTF.test(source) && !MAY_LOAD_CDKTF.test(file))
        report({ node, messageId: "cdktf" });
      if (/^@cdktf\/provider-[a-z]+$/.test(source)) report({ node, messageId: "binding" });
    };
    return {
      "ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration": (node) =>
        check(node.source, { isLoadedAtOnce: (node.importKind ?? node.exportKind) !== "type" }),
      "CallExpression[callee.name='require']": (node) => check(node.arguments[0], { isLoadedAtOnce: false }),
      ImportExpression: (node) => check(node.source, { isLoadedAtOnce: false }),
    };
  },
};
