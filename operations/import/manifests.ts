// Reads Kubernetes objects, alone or in lists, into the draft's pools and classes.
import { isDeepStrictEqual } from "node:util";
import { isMap, listOf, quote, withoutNulls, type Path } from "../../constructs/core";
import { AUTO_MODE_CLASS, BUILT_IN_CLASS } from "../../constructs/karpenter/auto-mode/schema";
import { NODE_CLASS_GROUP, NODE_CLASS_KIND } from "../../constructs/karpenter/node-pools/pool-schema";
import { objectPaths } from "../../constructs/kubernetes/files";
import type { ImportDraft } from "./draft";
import type { SourceNode } from "./source-node";
import { moveKubelets, refuseUbuntu, upgradeClass, upgradePool, type PoolKubelet } from "./v1beta1";

const SECTIONS = new Map([
  ["karpenter.sh NodePool", "nodePools"],
  [`${NODE_CLASS_GROUP} ${NODE_CLASS_KIND}`, "nodeClasses"],
  ["karpenter.sh NodeOverlay", "nodeOverlays"],
  [`${AUTO_MODE_CLASS.group} ${AUTO_MODE_CLASS.kind}`, "nodeClasses"],
]);

/** Where Karpenter 1.0 keeps the kubelet settings of a pool that was applied as v1beta1. */
const KUBELET_ANNOTATION = "compatibility.karpenter.sh/v1beta1-kubelet-conversion";
/** What kubectl and Karpenter write on an object for their own use. */
const BOOKKEEPING =
  /^kubectl\.kubernetes\.io\/|^karpenter\.(sh|k8s\.aws)\/.*(hash|hash-version|migrated)$|v1beta1-(kubelet-conversion|nodeclass-reference)$/;

export function isManifest(document: SourceNode): boolean {
  return document.at("kind").isGiven || (document.items.length > 0 && document.items.every(isManifest));
}

export function importManifests(karpenter: ImportDraft, autoMode: ImportDraft, objects: readonly SourceNode[]): void {
  const seen = new Map<string, SourceNode>();
  const kubelets: PoolKubelet[] = [];

  for (const object of objects) {
    const [apiVersion = "", kind = "", name] = [["apiVersion"], ["kind"], ["metadata", "name"]].map(
      (path) => object.at(...path).text,
    );
    const [group, version = ""] = apiVersion.split("/");
    const section = SECTIONS.get(`${group} ${kind}`);
    const classGroup = object.at("spec", "template", "spec", "nodeClassRef", "group").text;
    const draft = (classGroup ?? group) === AUTO_MODE_CLASS.group ? autoMode : karpenter;
    const identity = `${draft.key} ${section} ${name}`;
    const earlier = seen.get(identity);
    const versions = kind === "NodeOverlay" ? ["v1alpha1"] : draft === autoMode ? ["v1"] : ["v1", "v1beta1"];

    if (kind === "Provisioner" || kind === "AWSNodeTemplate") {
      const fix = "Turn it into v1beta1 with the karpenter-convert of Karpenter 0.32, and import the result.";
      draft.refuse(object, "import/unsupported-api", `${kind} is from Karpenter's alpha API.`, fix);
    } else if (section === undefined && !/^(NodePool|EC2NodeClass)$/.test(kind)) {
      draft.dropped(
        object,
        `Objects of the kind ${quote(kind)} are left out.`,
        'Those that you need can go under the cluster\'s "manifests".',
      );
    } else if (section === undefined || !versions.includes(version)) {
      const fix = "Import a NodePool of karpenter.sh or an EC2NodeClass of karpenter.k8s.aws, in v1 or v1beta1.";
      draft.refuse(
        object.at("apiVersion"),
        "import/unsupported-api",
        `Keelson does not know ${kind} in ${quote(apiVersion)}.`,
        fix,
      );
    } else if (name === undefined || !isMap(object.at("spec").value)) {
      draft.refuse(
        object,
        "import/incomplete-object",
        `This ${kind} lacks its name or its spec.`,
        "Give it both metadata.name and spec.",
      );
    } else if (draft === autoMode && isBuiltIn(object)) {
      draft.changed(object, `EKS makes the ${kind} ${quote(name)} itself, so the block needs no copy of it.`);
    } else if (earlier === undefined) {
      seen.set(identity, object);
      const at = [section, name];
      draft.set(at, withoutNulls(object.at("spec").value), object.at("spec"));
      noteMetadata(draft, object, `${kind} ${quote(name)}`);
      if (draft === autoMode)
        for (const key of ["group", "kind"]) draft.take([...at, "template", "spec", "nodeClassRef", key]);
      else if (section === "nodePools") kubelets.push(...importPool(draft, at, object, version));
      else if (version === "v1beta1") upgradeClass(draft, at, object);
      else if (draft.get(...at, "amiSelectorTerms", 0, "id") === "ami-placeholder")
        refuseUbuntu(draft, object.at("spec", "amiSelectorTerms"));
    } else if (!["apiVersion", "spec"].every((key) => isDeepStrictEqual(earlier.at(key).value, object.at(key).value))) {
      const place = `${earlier.source.file}:${earlier.source.locate?.(earlier.path).line}`;
      draft.refuse(
        object,
        "import/duplicate",
        `Another ${kind} ${quote(name)} stands at ${place}, and they differ.`,
        "Import one cluster at a time, or rename one.",
      );
    }
  }
  moveKubelets(karpenter, kubelets);
}

function isBuiltIn(object: SourceNode): boolean {
  const metadata = object.at("metadata");
  return object.at("kind").text === AUTO_MODE_CLASS.kind
    ? metadata.at("name").text === BUILT_IN_CLASS
    : metadata.at("labels", "app.kubernetes.io/managed-by").text === "eks";
}

export function objectNodesIn(piece: SourceNode): SourceNode[] {
  return objectPaths(piece.value).map((path) => piece.at(...path));
}

function noteMetadata(draft: ImportDraft, object: SourceNode, what: string): void {
  const metadata = object.at("metadata");
  const own = (key: string): string[] => metadata.at(key).keys.filter((name) => !BOOKKEEPING.test(name));
  const lost = ["labels", "annotations"]
    .filter((key) => own(key).length > 0)
    .map((key) => `the ${key} ${listOf(own(key), "and")}`);
  const isLive = object.at("status").isGiven || metadata.at("uid").isGiven;
  const leftOut = [...lost, ...(isLive ? ["its status and what else the server added"] : [])];
  const message = `Of ${what}, only the name and spec are kept. Left out: ${leftOut.join("; ")}.`;
  if (lost.length > 0) draft.dropped(metadata, message);
  else if (isLive) draft.changed(metadata, message);
  for (const key of object.keys.filter((one) => !["apiVersion", "kind", "metadata", "spec", "status"].includes(one))) {
    draft.dropped(
      object.at(key),
      `${quote(key)} stands outside the spec of ${what}, where it has no effect.`,
      "Check its indentation.",
    );
  }
}

/** Tidies a pool's reference to its class, upgrades the pool, and gives the kubelet settings that must move to the class. */
function importPool(draft: ImportDraft, at: Path, object: SourceNode, version: string): PoolKubelet[] {
  const reference = [...at, "template", "spec", "nodeClassRef"];
  for (const key of ["apiVersion", "group"]) {
    const given = draft.get(...reference, key);
    if (typeof given !== "string" || given.split("/")[0] !== NODE_CLASS_GROUP) continue;
    if (key === "group" && given !== NODE_CLASS_GROUP) {
      draft.changed(
        draft.originOf([...reference, key]),
        `A group takes no version: it is now ${quote(NODE_CLASS_GROUP)}.`,
      );
    }
    draft.take([...reference, key]);
  }
  if (draft.get(...reference, "kind") === NODE_CLASS_KIND) draft.take([...reference, "kind"]);

  const pool = String(at[1]);
  if (version === "v1beta1") {
    upgradePool(draft, at, object.at("spec"));
    const settings = draft.take([...at, "template", "spec", "kubelet"]);
    return settings === undefined ? [] : [{ pool, settings, piece: object.at("spec", "template", "spec", "kubelet") }];
  }
  const piece = object.at("metadata", "annotations", KUBELET_ANNOTATION);
  try {
    return piece.text ? [{ pool, settings: JSON.parse(piece.text), piece }] : [];
  } catch {
    draft.refuse(
      piece,
      "import/incomplete-object",
      "This annotation should hold kubelet settings as JSON.",
      "Correct or remove it.",
    );
    return [];
  }
}
