// Rewrites v1beta1 objects as v1 ones that behave the same. Where v1 changed a default, the old one is written out.
import { isDeepStrictEqual } from "node:util";
import { freeName, isMap, quote, type AnyMap, type Path } from "../../constructs/core";
import { ALIAS_FAMILIES } from "../../constructs/karpenter/node-pools/class-schema";
import type { ImportDraft } from "./draft";
import type { SourceNode } from "./source-node";

const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
/** Where Karpenter 1.0 keeps an alias's version when it serves a class as v1beta1. */
const ALIAS_VERSION = "compatibility.karpenter.k8s.aws/v1-alias-version";

export function upgradePool(draft: ImportDraft, at: Path, spec: SourceNode): void {
  const disruption = spec.at("disruption");
  const policy = disruption.at("consolidationPolicy");
  if (
    (policy.text ?? "WhenUnderutilized") === "WhenUnderutilized" &&
    (isMap(disruption.value) || !disruption.isGiven)
  ) {
    const after = disruption.at("consolidateAfter");
    draft.set([...at, "disruption", "consolidationPolicy"], "WhenEmptyOrUnderutilized", policy);
    if (!after.isGiven) draft.set([...at, "disruption", "consolidateAfter"], "0s", policy);
    const addition = after.isGiven ? "" : ' consolidateAfter is "0s", which acts at once as v1beta1 did.';
    draft.changed(policy, `The policy WhenUnderutilized is now called WhenEmptyOrUnderutilized.${addition}`);
  }

  const expiry = disruption.at("expireAfter");
  const lifetime = draft.take([...at, "disruption", "expireAfter"]) ?? "720h";
  draft.set([...at, "template", "spec", "expireAfter"], lifetime, expiry);
  const moved = `expireAfter${expiry.isGiven ? "" : ', "720h" by default,'} is now under template.spec.`;
  if (lifetime === "Never") draft.changed(expiry, moved);
  else
    draft.changed(
      expiry,
      `${moved} In v1 an expired node is drained at once: budgets do not hold it back, and no replacement is started first.`,
      'Write "Never" if that is too rough, and let drift replace nodes.',
    );

  const resources = [...at, "template", "spec", "resources"];
  if (JSON.stringify(draft.get(...resources)) === "{}") draft.take(resources);

  const annotations = [...at, "template", "metadata", "annotations"];
  for (const old of ["karpenter.sh/do-not-consolidate", "karpenter.sh/do-not-evict"]) {
    const piece = spec.at("template", "metadata", "annotations", old);
    if (draft.take([...annotations, old]) === undefined) continue;
    if (draft.get(...annotations, DO_NOT_DISRUPT) === undefined)
      draft.set([...annotations, DO_NOT_DISRUPT], piece.value, piece);
    draft.changed(piece, `${old} is now ${DO_NOT_DISRUPT}, which also holds back drift.`);
  }
}

export function upgradeClass(draft: ImportDraft, at: Path, object: SourceNode): void {
  const spec = object.at("spec");
  const family = spec.at("amiFamily");
  const terms = spec.at("amiSelectorTerms");
  const selectsImages = terms.isGiven && JSON.stringify(terms.value) !== "[]";
  const [alias] = Object.entries(ALIAS_FAMILIES).find(([, name]) => name === family.text) ?? [];

  if (family.text === "Ubuntu") {
    if (selectsImages) keepUbuntu(draft, at, spec);
    else refuseUbuntu(draft, family);
  } else if (alias !== undefined && !selectsImages) {
    const term = `${alias}@${object.at("metadata", "annotations", ALIAS_VERSION).text ?? "latest"}`;
    draft.take([...at, "amiFamily"]);
    draft.set([...at, "amiSelectorTerms"], [{ alias: term }], family);
    draft.changed(family, `amiFamily ${family.text} is now the alias ${quote(term)}, which selects the same images.`);
  }

  const options = spec.at("metadataOptions");
  if (!options.at("httpPutResponseHopLimit").isGiven && (isMap(options.value) || !options.isGiven)) {
    draft.set([...at, "metadataOptions", "httpPutResponseHopLimit"], 2, options);
    draft.changed(
      options,
      "httpPutResponseHopLimit is written out as 2, v1beta1's default, so pods still reach the instance metadata service.",
      "Remove it for v1's safer 1, unless pods use the node's role.",
    );
  }
  if (!spec.at("associatePublicIPAddress").isGiven) {
    draft.changed(
      spec,
      "v1 no longer sets associatePublicIPAddress to false by itself in private subnets.",
      "Set it if a policy of your account demands that.",
    );
  }
  if (family.text === "AL2023" && spec.at("userData").isGiven) {
    draft.changed(
      spec.at("userData"),
      "In v1, Karpenter's own NodeConfig wins over this one where both set a value.",
      'Move kubelet settings to "kubelet".',
    );
  }
}

export function refuseUbuntu(draft: ImportDraft, piece: SourceNode): void {
  draft.refuse(
    piece,
    "import/ubuntu",
    "Karpenter's v1 API has no Ubuntu family, so it no longer finds Ubuntu's images, and this class names none.",
    "Add amiSelectorTerms that select an Ubuntu image and import again, or move to AL2023 or Bottlerocket.",
  );
}

/** What Karpenter's own conversion does: Ubuntu took AL2's user data, but has another root device. */
function keepUbuntu(draft: ImportDraft, at: Path, spec: SourceNode): void {
  const family = spec.at("amiFamily");
  const hasDisks = spec.at("blockDeviceMappings").items.length > 0;
  draft.set([...at, "amiFamily"], "AL2", family);
  if (!hasDisks) {
    const ebs = { volumeSize: "20Gi", volumeType: "gp3", encrypted: true };
    draft.set([...at, "blockDeviceMappings"], [{ deviceName: "/dev/sda1", rootVolume: true, ebs }], family);
  }
  draft.changed(
    family,
    `v1 has no Ubuntu family. Your images are kept under AL2, whose user data is the same${hasDisks ? "" : ", with Ubuntu's default disk written out"}.`,
    'Karpenter does not promise that the two stay the same: "Custom" with user data of your own is the lasting way.',
  );
}

export interface PoolKubelet {
  readonly pool: string;
  readonly settings: unknown;
  readonly piece: SourceNode;
}

export function moveKubelets(draft: ImportDraft, all: readonly PoolKubelet[]): void {
  const kubelets = all.filter(({ settings }) => JSON.stringify(settings) !== "{}");
  const referenceOf = (pool: string): string[] => ["nodePools", pool, "template", "spec", "nodeClassRef", "name"];
  const classOf = (pool: string): string => draft.originOf(referenceOf(pool))?.text ?? "";
  const pools = Object.keys(draft.get("nodePools") ?? {});
  // The classes that a pool relies on as they are.
  const taken = new Set(pools.filter((pool) => !kubelets.some((one) => one.pool === pool)).map(classOf));
  const homes: { original: string; settings: unknown; name: string }[] = [];

  for (const { pool, settings, piece } of kubelets) {
    const original = classOf(pool);
    const nodeClass = draft.get("nodeClasses", original);
    if (!isMap(nodeClass)) {
      const message = `In v1 these settings belong to the EC2NodeClass ${quote(original)}, which is not in the files.`;
      draft.refuse(piece, "import/missing-class", message, "Import the pool together with its class.");
      continue;
    }

    let name = homes.find((home) => home.original === original && isDeepStrictEqual(home.settings, settings))?.name;
    if (name === undefined) {
      const isFree =
        isDeepStrictEqual(nodeClass.kubelet, settings) || (!taken.has(original) && nodeClass.kubelet === undefined);
      name = isFree ? original : copyClass(draft, original, nodeClass, pool);
      draft.set(["nodeClasses", name, "kubelet"], settings, piece);
      homes.push({ original, settings, name });
    }
    if (name === original) draft.changed(piece, `The kubelet settings are now on the class ${quote(name)}.`);
    else {
      draft.set(referenceOf(pool), name, piece);
      const message = `The pools of the class ${quote(original)} differ in their kubelet settings, so ${quote(pool)} gets the copy ${quote(name)}.`;
      draft.changed(piece, message, "Expect this pool's nodes to be replaced.");
    }
  }
}

function copyClass(draft: ImportDraft, original: string, nodeClass: AnyMap, pool: string): string {
  // The name becomes a label's value, which holds 63 characters.
  const stem = `${original}-${pool}`.slice(0, 58).replace(/[.-]+$/, "");
  const name = freeName(stem, (one) => draft.get("nodeClasses", one) !== undefined);
  const origin = draft.originOf(["nodeClasses", original]);
  if (origin) draft.set(["nodeClasses", name], structuredClone(nodeClass), origin);
  return name;
}
