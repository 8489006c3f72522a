// Builds dist/: the library, the command, and the type declarations. `--no-types` leaves out the declarations, which take
// most of the time.
const { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname, join, posix, relative } = require("node:path");
const { buildSync } = require("esbuild");
const { dependencies, peerDependenciesMeta } = require("../package.json");

const ROOT = join(__dirname, "..");
const DIST = join(ROOT, "dist");

/** The modules that can be reached from outside. Each runs only when it is first asked for. */
const MODULES = [
  ...["aws", "gcp", "kubernetes", "common"].map((name) => `constructs/exports/${name}`),
  "stacks/index",
  "operations/index",
];
/** The large packages. The command has copies of the little that it uses, so a project need not install them. */
const PEERS = Object.keys(peerDependenciesMeta);
/** The library uses this one's copy too. The others must be the project's own, since its constructs share them. */
const CLIENT = "@kubernetes/client-node";
/** Every run loads these, and one trimmed file loads much faster than their many. */
const INLINED = ["zod", "js-yaml", "commander", "ipaddr.js", "picocolors", "semver"];
const EXTERNAL = ["cdktf-keelson", ...Object.keys(dependencies).filter((name) => !INLINED.includes(name))];

/** Node parses all of a file before it runs any, so the commands that must be quick get bundles without what they never run. */
const QUICK_COMMANDS = { check: [], capacity: ["*.construct"], synth: [] };

const OPTIONS = {
  absWorkingDir: ROOT,
  bundle: true,
  write: false,
  metafile: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: "error",
};

/** Copying the peers needs the development dependencies. Without the copies, the command uses the project's own too. */
function build({ types, copiesPeers }) {
  if (types) require("./declarations.js").writeDeclarations();
  const bundle = (name, options, copied, unused = []) =>
    buildSync({
      ...{ ...OPTIONS, ...options, outfile: `dist/${name}.js` },
      external: [...EXTERNAL, ...PEERS, "./peers/*", ...unused],
      alias: toCopies("./peers", copiesPeers ? copied : []),
      // Tables stay JSON, which the bundles share and read only when they need it.
      ...{ loader: { ".json": "copy" }, assetNames: "tables/[dir]/[name]", outbase: ROOT },
    });
  const contents = MODULES.map((path) => `exports["${path}"] = () => require("./${path}");`).join("\n");
  const library = bundle("library", { stdin: { contents, resolveDir: ROOT } }, [CLIENT]);
  const command = (name, unused) => bundle(name, { entryPoints: ["cli/run.ts"] }, PEERS, unused);
  const quick = Object.entries(QUICK_COMMANDS).map(([name, unused]) => command(name, [...others(name), ...unused]));
  const whole = command("keelson");
  const builds = [...(copiesPeers ? peersOf(whole) : []), library, ...quick, whole];

  writeEntries();
  write("NOTICES.txt", packagesIn(builds).map(notice).join("\n\n"));
  // keelson.js comes last, because its age tells whether dist/ is current.
  for (const { path, text } of builds.flatMap(({ outputFiles }) => outputFiles)) write(relative(DIST, path), text);
}

/** The client is loaded by `import()`, which needs a file's whole name. */
function toCopies(folder, names) {
  return Object.fromEntries(names.map((name) => [name, `${folder}/${name}${name === CLIENT ? ".js" : ""}`]));
}

/** Each binding class that a build imports gets a file, so that a run loads only those of its own cloud. */
function peersOf({ metafile }) {
  const imported = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  const bindings = imported
    .filter((path) => path.startsWith("./peers/@cdktf/"))
    .map((path) => posix.relative("peers", path));
  const copy = (names, folder, uses) =>
    buildSync({
      ...OPTIONS,
      entryPoints: Object.fromEntries(names.map((name) => [name, require.resolve(name)])),
      outdir: "dist/peers",
      alias: toCopies(folder, uses),
      external: uses.map((name) => `${folder}/${name}`),
    });
  const stdin = { contents: `export { KubeConfig } from "${CLIENT}/dist/config.js";`, resolveDir: ROOT };
  return [
    copy(["constructs"], ".", []),
    copy(["cdktf"], ".", ["constructs"]),
    copy(bindings, "../../..", ["cdktf"]),
    buildSync({ ...OPTIONS, stdin, outfile: `dist/peers/${CLIENT}.js` }),
  ];
}

/** The files of the commands that cli/main.ts loads on demand, all but one. */
function others(name) {
  const loaded = readFileSync(join(ROOT, "cli/main.ts"), "utf8").matchAll(/require\("\.\/([\w/-]+)"\)/g);
  return [...loaded].filter(([, path]) => path.split("/")[0] !== name).map(([, path]) => `./cli/${path}.ts`);
}

function writeEntries() {
  const names = exportedNames();
  for (const module of MODULES) write(`${module}.js`, entry(posix.dirname(module), [module], names));
  const constructs = MODULES.filter((module) => module.startsWith("constructs/"));
  write("constructs/index.js", entry("constructs", constructs, names));
}

function exportedNames() {
  const { metafile } = buildSync({
    ...OPTIONS,
    entryPoints: MODULES.map((module) => ({ in: `${module}.ts`, out: module })),
    packages: "external",
    format: "esm",
    outdir: "dist",
  });
  return Object.fromEntries(MODULES.map((module) => [module, metafile.outputs[`dist/${module}.js`].exports]));
}

/** Getters, so that using one cloud never needs another's binding. Node finds the names in this form for `import`. */
function entry(folder, modules, names) {
  const exported = modules.flatMap((module) => names[module].map((name) => ({ module, name })));
  return [
    '"use strict";',
    `const modules = require("${posix.relative(folder, "library.js")}");`,
    'Object.defineProperty(exports, "__esModule", { value: true });',
    `0 && (module.exports = { ${exported.map(({ name }) => name).join(", ")} });`,
    "const offer = (name, from) => Object.defineProperty(exports, name, { enumerable: true, get: () => modules[from]()[name] });",
    ...exported.map(({ module, name }) => `offer("${name}", "${module}");`),
    "",
  ].join("\n");
}

/** The folders of the packages that have code in the builds. */
function packagesIn(builds) {
  const files = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))];
}

function notice(folder) {
  const read = (file) => readFileSync(join(ROOT, folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(join(ROOT, folder))
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map(read);
  return [`The bundles include ${name} ${version} (${license}), whose source is its npm package.`, ...texts].join(
    "\n\n",
  );
}

/** Whole or not at all, since another run may be reading it. */
function write(path, content) {
  const file = join(DIST, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, content);
  renameSync(`${file}.${process.pid}`, file);
}

module.exports = { build };
if (require.main === module) build({ types: !process.argv.includes("--no-types"), copiesPeers: true });
