// Builds dist/: the bundles, a small entry for each of the package's exports, and the type declarations.
// `--no-types` leaves out the declarations, which take most of the time.
const { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname, join, posix } = require("node:path");
const { buildSync } = require("esbuild");
const { dependencies, peerDependencies } = require("../package.json");

const ROOT = join(__dirname, "..");
const DIST = join(ROOT, "dist");

/** The modules that can be reached from outside. Each runs only when it is first asked for. */
const MODULES = [
  ...["aws", "gcp", "kubernetes", "common"].map((name) => `constructs/exports/${name}`),
  "stacks/index",
  "operations/index",
];
/** Every run loads these, and one trimmed file loads much faster than their many. */
const INLINED = ["zod", "js-yaml", "commander", "ipaddr.js", "picocolors"];

/** Node parses all of a file before it runs any, so the commands that must be quick get bundles without what they never run. */
const QUICK_COMMANDS = { check: [], capacity: ["*.construct"], synth: [] };

const OPTIONS = {
  absWorkingDir: ROOT,
  bundle: true,
  write: false,
  platform: "node",
  target: "node20",
  logLevel: "error",
  external: ["cdktf-keelson", ...Object.keys({ ...dependencies, ...peerDependencies })].filter(
    (name) => !INLINED.includes(name),
  ),
};

function build({ types }) {
  if (types) require("./declarations.js").writeDeclarations();
  const names = exportedNames();
  for (const module of MODULES) write(`${module}.js`, entry(posix.dirname(module), [module], names));
  const constructs = MODULES.filter((module) => module.startsWith("constructs/"));
  write("constructs/index.js", entry("constructs", constructs, names));
  write("NOTICES.txt", INLINED.map(notice).join("\n\n"));
  for (const [name, unused] of Object.entries(QUICK_COMMANDS))
    write(`${name}.js`, bundle(["cli/run"], [...otherCommands(name), ...unused]));
  // Last, because its age tells whether dist/ is current.
  write("keelson.js", bundle([...MODULES, "cli/run"]));
}

function bundle(modules, unused = []) {
  const contents = modules.map((path) => `exports["${path}"] = () => require("./${path}");`).join("\n");
  const { outputFiles } = buildSync({
    ...OPTIONS,
    external: [...OPTIONS.external, ...unused],
    format: "cjs",
    stdin: { contents, resolveDir: ROOT },
    minifyWhitespace: true,
    lineLimit: 200,
  });
  return withLazyBindings(outputFiles[0].text);
}

/** The files of the commands that cli/main.ts loads on demand, all but one. */
function otherCommands(name) {
  const loaded = readFileSync(join(ROOT, "cli/main.ts"), "utf8").matchAll(/require\("\.\/([\w/-]+)"\)/g);
  return [...loaded].filter(([, path]) => path.split("/")[0] !== name).map(([, path]) => `./cli/${path}.ts`);
}

/** A stack uses few of the bindings that its constructs import, so each is loaded when it is first used. */
function withLazyBindings(code) {
  const helper =
    "const loadedOnUse = (load, loaded) => new Proxy({}, { get: (_, name) => (loaded ??= load())[name] });";
  // The bundler may break a long line anywhere, even inside a string.
  const lazy = code.replace(/=\s*(require\(\s*"[^"]+"\s*\))/g, (statement, call) =>
    call.replaceAll("\\\n", "").includes('"@cdktf/provider-') ? `=loadedOnUse(()=>${call})` : statement,
  );
  return `${lazy}\n${helper}\n`;
}

function exportedNames() {
  const { metafile } = buildSync({
    ...OPTIONS,
    entryPoints: MODULES.map((module) => ({ in: `${module}.ts`, out: module })),
    external: [],
    packages: "external",
    format: "esm",
    outdir: "dist",
    metafile: true,
  });
  return Object.fromEntries(MODULES.map((module) => [module, metafile.outputs[`dist/${module}.js`].exports]));
}

/** Getters, so that using one cloud never needs another's binding. Node finds the names in this form for `import`. */
function entry(folder, modules, names) {
  const exported = modules.flatMap((module) => names[module].map((name) => ({ module, name })));
  return [
    '"use strict";',
    `const modules = require("${posix.relative(folder, "keelson.js")}");`,
    'Object.defineProperty(exports, "__esModule", { value: true });',
    `0 && (module.exports = { ${exported.map(({ name }) => name).join(", ")} });`,
    "const offer = (name, from) => Object.defineProperty(exports, name, { enumerable: true, get: () => modules[from]()[name] });",
    ...exported.map(({ module, name }) => `offer("${name}", "${module}");`),
    "",
  ].join("\n");
}

function notice(name) {
  const [folder] = require.resolve(name).match(new RegExp(`^.*node_modules[/\\\\]${name}`));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `The bundles include ${name}, under this licence:\n\n${readFileSync(join(folder, licence), "utf8")}`;
}

/** Whole or not at all, since another run may be reading it. */
function write(path, content) {
  const file = join(DIST, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, content);
  renameSync(`${file}.${process.pid}`, file);
}

module.exports = { build };
if (require.main === module) build({ types: !process.argv.includes("--no-types") });
