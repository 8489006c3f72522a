// The inputs of terraform-aws-modules/eks/aws//modules/karpenter, by their names in its variables.tf.
import { isDeepStrictEqual } from "node:util";
import { listAt, mapAt } from "../../constructs/core/differences";
import { withoutValue } from "../../constructs/core/maps";
import { quote } from "../../constructs/core/wording";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";

export const KARPENTER_MODULE_SOURCE = /terraform-aws-(modules\/eks\/aws|eks(\.git)?)\/\/modules\/karpenter\b/;

const KEYS = {
  namespace: "namespace",
  service_account: "serviceAccountName",
  tags: "tags",
  queue_name: "interruptionQueue.name",
  queue_kms_master_key_id: "interruptionQueue.kmsKeyId",
  create_access_entry: "createAccessEntry",
  node_iam_role_additional_policies: "nodePolicies",
  node_iam_role_permissions_boundary: "permissionsBoundary",
  iam_role_permissions_boundary_arn: "permissionsBoundary",
  // The names up to version 19.
  iam_role_additional_policies: "nodePolicies",
  iam_role_permissions_boundary: "permissionsBoundary",
  irsa_permissions_boundary_arn: "permissionsBoundary",
};
/** What Keelson does anyway, and Terraform's own arguments. */
const IMPLIED =
  /^(source|version|depends_on|providers|count|for_each|cluster_name|enable_v1_permissions|enable_inline_policy|enable_karpenter_instance_profile_creation|irsa_oidc_provider_arn)$/;
const STATEMENT_KEYS = ["sid", "effect", "actions", "resources", "condition", "conditions"];
const OUTPUT = /^\$\{module\.([\w-]+)(?:\[0\])?\.(\w+)\}$/;

/** Takes out the references to what the module makes, which Keelson makes and wires itself. Its name is the call's path. */
export function dropModuleOutputs(draft: ImportDraft, call: SourceNode): void {
  for (const { path, text } of new SourceNode({ data: draft.block, folder: "." }).walk()) {
    const [, name, output] = OUTPUT.exec(text ?? "") ?? [];
    const isWired =
      (path[0] === "values" && /^(queue_name|iam_role_arn|irsa_arn|service_account)$/.test(output ?? "")) ||
      (path[0] === "nodeClasses" && path[2] === "role" && /^(node_iam_)?role_name$/.test(output ?? "")) ||
      (path[0] === "namespace" && output === "namespace");
    if (name !== call.path[0] || !isWired) continue;
    draft.changed(draft.originOf(path), `${text} is left out: Keelson makes what the module did, and supplies this.`);
    draft.block = withoutValue(draft.block, path);
  }
}

/** Adds the inputs to what the release has said. */
export function importModule(draft: ImportDraft, call: SourceNode): void {
  const unread = new Set(call.keys.filter((key) => !IMPLIED.test(key)));
  const input = (key: string): SourceNode => {
    unread.delete(key);
    return call.at(key);
  };
  const isKnown = (piece: SourceNode): boolean => {
    const expression = [...piece.walk()].find(({ text }) => /(?<!\$)\$\{(?![a-z][\w-]*:)/.test(text ?? ""));
    if (expression) {
      const fix = "Give a single value with --set, or write it in the block.";
      draft.dropped(piece, `Only Terraform can work out ${expression.text}, so ${quote(piece.path[1])} lacks it.`, fix);
    }
    return expression === undefined;
  };
  const put = (key: string, piece: SourceNode, value = piece.value): void => {
    const path = key.split(".");
    if (!piece.isGiven || !isKnown(piece)) return;
    const outer = draft.get(...path.slice(0, -1));
    const earlier = typeof outer === "object" ? draft.get(...path) : outer;
    if (earlier === undefined) draft.set(path, value, piece);
    else if (!isDeepStrictEqual(earlier, value))
      draft.dropped(piece, `${quote(piece.path[1])} is left out: ${quote(path[0])} is ${quote(earlier)} already.`);
  };
  const isOff = (key: string): boolean => typeof call.at(key).value === "boolean" && input(key).value === false;
  const isOn = (key: string): boolean => typeof call.at(key).value === "boolean" && input(key).value === true;

  for (const key of ["create", "create_iam_role", "create_irsa"]) if (call.at(key).value === true) input(key);
  if (isOff("enable_spot_termination")) put("interruptionQueue", call.at("enable_spot_termination"));
  for (const [theirs, ours] of Object.entries(KEYS)) {
    const piece = input(theirs);
    if (typeof piece.value !== "object" || !piece.isGiven) put(ours, piece);
    else
      for (const key of piece.keys)
        if (isKnown(piece.at(key))) draft.set([ours, key], piece.at(key).value, piece.at(key));
  }
  if (draft.get("permissionsBoundary") !== undefined)
    draft.changed(draft.originOf(["permissionsBoundary"]), "This boundary now holds for both of Karpenter's roles.");

  // Up to version 19, "iam_role" is the nodes' role, and "irsa" the controller's.
  const isOld = /^\D*1\d\b/.test(call.at("version").text ?? call.at("source").text?.split("ref=")[1] ?? "");
  const [node, controller] = isOld ? ["iam_role", "irsa"] : ["node_iam_role", "iam_role"];
  if (isOff(`create_${node}`)) put("nodeRoleArn", input(`${node}_arn`));
  for (const [role, key] of Object.entries({ [node]: "nodeRoleName", [controller]: "controllerRoleName" })) {
    const [name, isWhole] = [input(`${role}_name`), isOff(`${role}_use_name_prefix`)];
    if (isWhole) put(key, name);
    else if (name.isGiven) draft.changed(name, "This is only the start of a role's name. Keelson derives a whole one.");
  }
  const usesPodIdentity = [isOn("create_pod_identity_association"), isOn("enable_pod_identity")].includes(true);
  const usesIrsa = isOn("enable_irsa") || isOld;
  if (draft.get("identity") === undefined && (usesIrsa || usesPodIdentity))
    draft.set(["identity"], usesIrsa ? "irsa" : "pod-identity", call);

  const statements = call.at("iam_policy_statements");
  if (statements.items.length > 0)
    for (const statement of input("iam_policy_statements").items) importStatement(draft, statement, isKnown);
  for (const key of unread)
    draft.dropped(
      call.at(key),
      `The block has no key for the module's input ${quote(key)}, so it is left out.`,
      "The cluster's \"transform\" reaches the module's other inputs.",
    );
  draft.changed(
    call,
    "Keelson calls this module itself, for the cluster that the block stands under, and so makes new roles and a new queue.",
    'To keep those that the state holds, use "keelson migrate".',
  );
}

function importStatement(draft: ImportDraft, statement: SourceNode, isKnown: (piece: SourceNode) => boolean): void {
  const other = statement.keys.find((key) => !STATEMENT_KEYS.includes(key));
  if (other === undefined && isKnown(statement)) {
    const { condition, conditions, ...rest } = mapAt(statement.value);
    const earlier = listAt(draft.block, "policyStatements");
    const at = ["policyStatements", earlier.length];
    draft.set(["policyStatements"], [...earlier, rest], SourceNode.standingAt(statement, []));
    for (const one of [...statement.at("condition").items, ...statement.at("conditions").items])
      draft.set(
        [...at, "conditions", one.at("test").text ?? "", one.at("variable").text ?? ""],
        one.at("values").value,
      );
  } else if (statement.at("effect").text === "Deny") {
    // Without a denial, the role could do more than before.
    const fix = 'Remove it from the file, and write its equal under "policyStatements".';
    draft.refuse(statement, "import/unsupported-policy", "Import cannot carry this denial over.", fix);
  } else if (other)
    draft.dropped(statement, `A statement in a fleet file cannot have ${quote(other)}, so this one is left out.`);
}
