// The Helm releases that Flux and Argo CD declare.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { quote } from "../../constructs/core";
import { groupBy, mapText, withValue } from "../../constructs/core/maps";
import { addValues, importSet, otherThan, type Release } from "./release";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";
import type { Reader } from "./read";

const VALUES_FIX = 'Import the output of "helm get values" together with this file.';

interface Context {
  readonly draft: ImportDraft;
  readonly reader: Reader;
  /** Finds an object that a release refers to, which is then no longer one of the rest. */
  readonly claim: (reference: SourceNode, release: SourceNode) => SourceNode | undefined;
}

export interface GitOps {
  readonly releases: Release[];
  /** The other objects. It is complete once the releases' values have been added. */
  readonly rest: Set<SourceNode>;
}

export function readGitOps(draft: ImportDraft, reader: Reader, objects: readonly SourceNode[]): GitOps {
  const rest = new Set(objects);
  const claim = (reference: SourceNode, release: SourceNode): SourceNode | undefined => {
    const [kind, name] = [reference.at("kind").text, reference.at("name").text];
    const namespaceOf = (one: SourceNode): string | undefined => one.at("metadata", "namespace").text;
    const wanted = reference.at("namespace").text ?? namespaceOf(release);
    const named = objects
      .filter((one) => one.at("kind").text === kind && one.at("metadata", "name").text === name)
      .filter((one) => wanted === undefined || (namespaceOf(one) ?? wanted) === wanted);
    // Where the files leave the namespace open, an object beside the release is applied with it.
    const object = named.find(({ source }) => source.folder === release.source.folder) ?? named[0];
    if (object) rest.delete(object);
    return object;
  };
  const context = { draft, reader, claim };
  const releases = objects.flatMap((object) => {
    const type = `${object.at("apiVersion").text?.split("/")[0]} ${object.at("kind").text}`;
    if (isFluxKustomization(object)) refuseFluxPatches(draft, object);
    if (!/^(helm\.toolkit\.fluxcd\.io HelmRelease|argoproj\.io Application(Set)?)$/.test(type)) return [];
    rest.delete(object);
    if (type.endsWith("HelmRelease")) return fluxRelease(context, object);
    if (!type.endsWith("Set")) return argoReleases(context, object);
    return applicationsOf(draft, object)
      .flatMap((application) => argoReleases(context, application))
      .map((release) => ({ ...release, isTemplate: true }));
  });
  return { releases, rest };
}

export function isFluxKustomization(object: SourceNode): boolean {
  return object.at("apiVersion").text?.startsWith("kustomize.toolkit.fluxcd.io/") === true;
}

/** Refuses changes that only their own tool can apply. Where they do not concern Karpenter, the import goes on. */
function refuseChanges(draft: ImportDraft, object: SourceNode, piece: SourceNode, message: string, fix: string): void {
  const earlier = draft.problems.length;
  draft.refuse(piece, "import/kustomization", message, fix);
  if (!/karpenter|node-?(pool|class)/i.test(JSON.stringify(object.value)))
    draft.forgive(earlier, "Import goes on without those changes.");
}

function refuseFluxPatches(draft: ImportDraft, object: SourceNode): void {
  const key = ["patches", "components"].find((one) => object.at("spec", one).items.length > 0);
  if (key === undefined) return;
  const [name, path] = [object.at("metadata", "name").text ?? "", object.at("spec", "path").text ?? "."];
  refuseChanges(
    draft,
    object,
    object.at("spec", key),
    `This Kustomization changes its objects with ${quote(key)}, which only Flux can apply.`,
    `Build it first: flux build kustomization ${quote(name)} --path ${quote(path)} --kustomization-file ${quote(object.source.file)} --dry-run | keelson import -`,
  );
}

function fluxRelease({ reader, claim }: Context, object: SourceNode): Release {
  const spec = object.at("spec");
  const chart = spec.at("chart", "spec");
  const source = claim(spec.at("chartRef").isGiven ? spec.at("chartRef") : chart.at("sourceRef"), object);
  const url = source?.at("spec", "url").text;
  const target = spec.at("targetNamespace");
  const ownName = [target.text, object.at("metadata", "name").text].filter(Boolean).join("-");
  return {
    piece: object,
    id: object.at("metadata", "name").text,
    needs: spec.at("dependsOn"),
    name: spec.at("releaseName").text ?? ownName,
    chart: chart.at("chart").text ?? url ?? spec.at("chartRef", "name").text ?? "",
    repository: url,
    version:
      source && !chart.isGiven
        ? source.at("spec", "ref", source.at("spec", "ref", "semver").isGiven ? "semver" : "tag")
        : chart.at("version"),
    namespace: target.isGiven ? target : object.at("metadata", "namespace"),
    isInGit: /^(GitRepository|Bucket)$/.test(chart.at("sourceRef", "kind").text ?? ""),
    unread: [
      ...otherThan(spec, "chart chartRef releaseName targetNamespace values valuesFrom dependsOn"),
      ...otherThan(chart, "chart version sourceRef interval reconcileStrategy"),
      ...(source ? otherThan(source.at("spec"), "url type ref interval timeout layerSelector") : []),
      ...(source ? [source.at("spec", "ref", "digest")] : []),
    ],
    addValues(draft) {
      const sets: (() => void)[] = [];
      for (const reference of spec.at("valuesFrom").items) {
        const [kind, name] = [reference.at("kind").text, reference.at("name").text ?? ""];
        const data = claim(reference, object)?.at("data", reference.at("valuesKey").text ?? "values.yaml");
        const targetPath = reference.at("targetPath").text;
        if (kind === "Secret") {
          const fix = 'Write them under "values", each secret as { $variable: NAME }.';
          draft.dropped(
            reference,
            `The values in the Secret ${quote(name)} are left out, so that none is printed.`,
            fix,
          );
        } else if (!data?.isGiven) {
          draft.dropped(reference, `The values in the ConfigMap ${quote(name)} are not in the files.`, VALUES_FIX);
        } else if (targetPath === undefined) for (const values of reader.embedded(data)) addValues(draft, values);
        else {
          const quoted = /^(["'])([^]*)\1$/.exec(data.text ?? "")?.[2];
          const type = reference.at("literal").value === true ? "literal" : quoted === undefined ? "auto" : "string";
          const value = type === "string" ? quoted : data.text;
          sets.push(() => importSet(draft, SourceNode.standingAt(reference, { name: targetPath, value }), { type }));
        }
      }
      if (spec.at("values").isGiven) addValues(draft, spec.at("values"));
      // Flux lets a targetPath win over the inline values.
      for (const set of sets) set();
    },
  };
}

type GeneratedValues = ReadonlyMap<string, string>;

/** What a generator gives that the file itself tells: a list's elements, and any generator's `values`. */
function parametersOf(generator: SourceNode): GeneratedValues[] {
  const [kind = ""] = generator.keys.filter((key) => key !== "selector");
  const body = generator.at(kind);
  const flat = (piece: SourceNode, depth: number): GeneratedValues =>
    new Map(
      [...piece.walk()].flatMap(({ path, text }) => (text === undefined ? [] : [[path.slice(depth).join("."), text]])),
    );
  const [first = [], second = []] = body.at("generators").items.map(parametersOf);
  if (kind === "matrix") return first.flatMap((one) => second.map((other) => new Map([...one, ...other])));
  if (kind === "merge") return first;
  const elements = body.at("elements").items.map((element) => flat(element, element.path.length));
  return elements.length > 0 ? elements : [flat(body.at("values"), body.path.length)];
}

/** An ApplicationSet's template, filled once for each different thing that it installs. */
function applicationsOf(draft: ImportDraft, set: SourceNode): SourceNode[] {
  const [template, generators] = [set.at("spec", "template"), set.at("spec", "generators")];
  const overrides = [...generators.walk()].filter(
    ({ path, keys }) => keys.length > 0 && /^(template|merge)$/.test(String(path.at(-1))),
  );
  for (const piece of [set.at("spec", "templatePatch"), ...overrides].filter(({ isGiven }) => isGiven))
    draft.dropped(piece, `What ${quote(piece.path.at(-1))} changes for some Applications is left out.`, VALUES_FIX);
  const all = generators.items.flatMap(parametersOf);
  const applications = (all.length > 0 ? all : [new Map<string, string>()]).map((parameters) => {
    const fill = (text: string): string =>
      text.replace(/\{\{ *\.?([\w.-]+) *\}\}/g, (written, name: string) => parameters.get(name) ?? written);
    const data = withValue(set.source.data, template.path, mapText(template.value, fill));
    return new SourceNode({ ...set.source, data }, template.path);
  });
  const installed = (one: SourceNode): string =>
    JSON.stringify(
      [["source"], ["sources"], ["destination", "namespace"]].map((path) => one.at("spec", ...path).value),
    );
  return [...groupBy(applications, installed).values()].map(([first]) => first);
}

function argoReleases({ draft, reader }: Context, application: SourceNode): Release[] {
  const spec = application.at("spec");
  const sources = spec.at("sources").items.length > 0 ? spec.at("sources").items : [spec.at("source")];
  return sources.flatMap((source): Release[] => {
    const [repository = "", path] = [source.at("repoURL").text, source.at("path").text];
    const helm = source.at("helm");
    const chart = source.at("chart").text ?? (repository.startsWith("oci://") ? repository : helm.isGiven && path);
    if (!chart) {
      if (source.at("kustomize").isGiven) {
        const fix = `Build it first: argocd app manifests ${quote(application.at("metadata", "name").text ?? "")} | keelson import -`;
        refuseChanges(draft, application, source.at("kustomize"), "Argo CD changes these objects with Kustomize.", fix);
      } else if (path !== undefined) {
        const message = `The Application's objects are in ${quote(path)} of its repository, which import does not fetch.`;
        draft.dropped(source.at("path"), message, "Import that folder in place of the Application.");
      }
      return [];
    }
    const addAll = (draft: ImportDraft): void => {
      for (const entry of helm.at("valueFiles").items) {
        const file = checkedOut(entry);
        if (file) for (const values of reader.documents(file)) addValues(draft, values);
        else draft.dropped(entry, `The values file ${quote(entry.value)} is not in this checkout.`, VALUES_FIX);
      }
      // Argo CD reads "values" only without "valuesObject".
      const inline = helm.at("valuesObject").isGiven ? [helm.at("valuesObject")] : reader.embedded(helm.at("values"));
      for (const values of inline) addValues(draft, values);
      for (const entry of helm.at("parameters").items)
        importSet(draft, entry, { type: entry.at("forceString").value === true ? "string" : "auto" });
    };
    const name = helm.at("releaseName").text ?? application.at("metadata", "name").text ?? "";
    const [version, namespace] = [source.at("targetRevision"), spec.at("destination", "namespace")];
    const unread = [
      ...otherThan(spec, "source sources destination"),
      ...otherThan(helm, "releaseName values valuesObject valueFiles parameters ignoreMissingValueFiles"),
    ];
    const isInGit = !source.at("chart").isGiven && !repository.startsWith("oci://");
    const cluster = spec.at("destination", "name").text ?? spec.at("destination", "server").text;
    return [
      { piece: source, name, cluster, chart, repository, version, namespace, isInGit, unread, addValues: addAll },
    ];
  });
}

/** The file that `$REF/PATH` names, if the Application lies in a checkout of that repository. */
function checkedOut(entry: SourceNode): string | undefined {
  const [, path] = /^\$[\w-]+\/(.+)$/.exec(entry.text ?? "") ?? [];
  if (path === undefined || path.split("/").includes("..")) return undefined;
  for (let folder = resolve(entry.source.folder); ; folder = dirname(folder)) {
    if (existsSync(join(folder, path))) return join(folder, path);
    if (existsSync(join(folder, ".git")) || folder === dirname(folder)) return undefined;
  }
}
