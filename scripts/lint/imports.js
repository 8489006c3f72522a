// An ESLint rule that holds the layout of docs/architecture.md.
const { dirname, join, relative, sep } = require("node:path");

const ROOT = join(__dirname, "../..");

/** A folder may import itself and those before it. */
const LAYERS = [
  "constructs/core",
  "constructs/terraform",
  "constructs/kubernetes",
  "constructs/aws",
  "constructs/gcp",
  "constructs/karpenter",
  "constructs/addons",
  "constructs/cluster-api",
  "constructs/exports",
  "constructs",
  "stacks",
  "operations",
  "cli",
];

const LOADS_CDKTF = /^(cdktf|constructs|@cdktf\/provider-.*)$|\.construct$/;
const MAY_LOAD_CDKTF = /\.construct\.ts$|^constructs\/(index\.ts|exports\/)/;

const fromRoot = (file) => relative(ROOT, file).replaceAll(sep, "/");
const layerOf = (path) => LAYERS.findIndex((layer) => `${path}/`.startsWith(`${layer}/`));

module.exports = {
  meta: {
    type: "problem",
    messages: {
      direction: "{{from}} may not import {{to}}, which comes after it. Move the fact down, or pass it in.",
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
      if (source.startsWith(".") && from >= 0 && to > from) {
        report({ node, messageId: "direction", data: { from: LAYERS[from], to: LAYERS[to] } });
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
