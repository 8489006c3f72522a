// The `karpenter` block, from the state of its release, its IAM and queue, and its pools and classes.
import { roleWith, takeRole } from "../aws/iam/migration";
import { takeQueue } from "../aws/queue/migration";
import { mapAt, mapValues, unlessEmpty, valueAt, withoutValue, type AnyMap } from "../core";
import { chartOf, manifestsOn, releaseValues, versionOf } from "../kubernetes/helm/migration";
import {
  asCode,
  commonest,
  textAt,
  withoutDefaults,
  type Draft,
  type Migration,
  type StateResource,
} from "../terraform/migration";
import { convertChartValues } from "./chart-values";
import { CONTROLLER_DESCRIPTION } from "./model/module";

export const karpenterMigration: Migration = {
  contents: migrateKarpenter,
  finish: keepNodeTags,
};

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];
const SECTIONS: Readonly<Record<string, string>> = {
  "karpenter.k8s.aws/v1 EC2NodeClass": "nodeClasses",
  "karpenter.sh/v1 NodePool": "nodePools",
  "karpenter.sh/v1alpha1 NodeOverlay": "nodeOverlays",
};

function migrateKarpenter(draft: Draft): void {
  const releases = draft.onCluster("helm_release");
  const release = releases.find((one) => chartOf(one) === "karpenter");
  if (release === undefined || draft.settings.kind !== "eks") return;
  const crds = releases.filter((one) => chartOf(one) === "karpenter-crd");
  if (release.values.name !== "karpenter")
    draft.leave(release, 'Keelson names this release "karpenter", and would start a second controller beside it.');
  const values = releaseValues(draft, release);
  if (values === undefined || !draft.take(release, ["karpenter"])) {
    for (const one of crds) draft.leave(one, "Karpenter's controller stays, and its CRDs with it.");
    return;
  }
  for (const one of crds) draft.take(one);

  const namespace = String(release.values.namespace);
  const converted = convertChartValues(values, versionOf(release));
  for (const { message } of converted.notes) draft.note(`In Karpenter's values: ${message}`);
  const { interruptionQueue: queue, ...keys } = mapValues(converted.keys, ({ value }) => value);
  const account = String(keys.serviceAccountName ?? "karpenter");
  const objects = migrateObjects(draft);
  const { inputs: controllerInputs, ...controller } = migrateController(
    draft,
    converted.roleArn?.value,
    namespace,
    account,
  );
  const { inputs: nodeInputs, ...nodes } = migrateNodeRole(draft, release, Object.values(objects.nodeClasses ?? {}));
  const inputs = unlessEmpty({ ...mapAt(controllerInputs), ...mapAt(nodeInputs) });
  draft.settings.karpenter = withoutDefaults(
    {
      adopt: true,
      version: versionOf(release),
      namespace,
      ...keys,
      values: converted.values,
      ...controller,
      ...nodes,
      interruptionQueue:
        queue === undefined ? false : takeQueue(draft, String(queue), ["karpenter", "interruptionQueue"]),
      ...objects,
      transform: inputs && { module: { inputs: asCode(inputs) } },
    },
    {
      namespace: "kube-system",
      serviceAccountName: "karpenter",
      replicas: 2,
      identity: draft.settings.identity ?? "pod-identity",
    },
  );
}

/** Runs once the cluster has its `tags`, which would change the hash of a node class that lacks one. */
function keepNodeTags({ settings }: Draft): void {
  const shared = Object.entries(mapAt(settings, "tags"));
  const karpenter = mapAt(settings, "karpenter");
  const classes = Object.values(mapAt(karpenter, "nodeClasses"));
  if (classes.some((spec) => shared.some(([key]) => !(key in mapAt(spec, "tags"))))) karpenter.tagNodes = false;
  // The module gives its roles the shared ones by itself.
  for (const input of ["iam_role_tags", "node_iam_role_tags"]) {
    const path = ["transform", "module", "inputs", input];
    const inherited = shared.filter(([key, value]) => valueAt(karpenter, [...path, key]) === value);
    for (const [key] of inherited) settings.karpenter = withoutValue(mapAt(settings.karpenter), [...path, key]);
  }
}

function migrateObjects(draft: Draft): Record<string, Record<string, AnyMap>> {
  const sections: Record<string, Record<string, AnyMap>> = {};
  for (const { resource, body } of manifestsOn(draft)) {
    const section = SECTIONS[`${String(body.apiVersion)} ${String(body.kind)}`];
    const name = String(mapAt(body, "metadata").name);
    if (section === undefined || !draft.take(resource, ["karpenter", section, name])) continue;
    draft.objects.push({ resource, body });
    const spec = ["group", "kind"]
      .map((key) => ["template", "spec", "nodeClassRef", key])
      .reduce(withoutValue, mapAt(body, "spec"));
    (sections[section] ??= {})[name] = { ...spec };
  }
  const { nodeClasses, nodePools, nodeOverlays } = sections;
  return withoutDefaults({ nodeClasses, nodePools, nodeOverlays }) as typeof sections;
}

function migrateController(draft: Draft, irsaArn: unknown, namespace: string, account: string): AnyMap {
  const where = { cluster_name: draft.name, namespace, service_account: account };
  const [association] = irsaArn ? [] : draft.find("aws_eks_pod_identity_association", where);
  if (association) draft.take(association);
  else if (!irsaArn)
    draft.note(
      "The state does not show how Karpenter gets its role. If it has a Pod Identity association, delete that just before the apply.",
    );

  const resource = roleWith(draft, { arn: irsaArn ?? association?.values.role_arn });
  const identity = irsaArn ? "irsa" : association && "pod-identity";
  if (resource === undefined || !draft.take(resource, ["karpenter", "controllerRoleName"])) return { identity };
  const { name } = resource.values;
  // IAM limits the size of a role's inline policies together, so Keelson's takes the place of the largest.
  const [inline] = draft
    .find("aws_iam_role_policy", { role: name })
    .toSorted((a, b) => String(b.values.policy).length - String(a.values.policy).length);
  if (inline && draft.take(inline))
    draft.note(
      `Karpenter's own policy replaces the content of ${inline.address}. Put statements of yours into karpenter.policyStatements.`,
    );
  for (const attachment of draft.find("aws_iam_role_policy_attachment", { role: name }))
    draft.leave(
      attachment,
      "Keelson gives the controller an inline policy. Delete this once you miss nothing in that.",
    );
  return {
    identity,
    controllerRoleName: name,
    permissionsBoundary: textAt(resource.values, "permissions_boundary"),
    inputs: withoutDefaults(
      { ...roleInputs("iam_role", resource), iam_policy_name: inline?.values.name },
      { iam_role_description: CONTROLLER_DESCRIPTION, iam_policy_name: "KarpenterController" },
    ),
  };
}

/** The nodes' role as a module makes it: eks-blueprints-addons around the release, terraform-aws-modules/eks beside the controller's. */
function moduleNodeRole(draft: Draft, release: StateResource): StateResource | undefined {
  const roles = draft.find("aws_iam_role").filter(({ module }) => module !== "");
  const besideController = roles.filter(
    (role) => role.name === "node" && roles.some(({ module, name }) => module === role.module && name === "controller"),
  );
  return (
    roles.find(({ module, name }) => name === "karpenter" && release.module === `${module}.module.karpenter`) ??
    besideController.find((role) => draft.taken.some(({ module }) => module === role.module)) ??
    besideController[0]
  );
}

/** Takes the role that most classes name, and removes it from those classes, which then get it by default. */
function migrateNodeRole(draft: Draft, release: StateResource, classes: AnyMap[]): AnyMap {
  const profiles = classes.flatMap(({ instanceProfile: name }) => draft.find("aws_iam_instance_profile", { name }));
  const name =
    commonest(classes.flatMap((spec) => textAt(spec, "role") ?? [])) ??
    commonest(profiles.flatMap(({ values }) => textAt(values, "role") ?? [])) ??
    textAt(moduleNodeRole(draft, release)?.values, "name");
  if (name === undefined) {
    draft.note(
      "The state names no role for Karpenter's nodes. Set karpenter.nodeRoleArn, or the controller may not launch any.",
    );
    return {};
  }

  const resource = roleWith(draft, { name });
  const { partition } = mapAt(draft.lookups.aws_partition);
  const arn = resource?.values.arn ?? `arn:${String(partition)}:iam::${String(draft.settings.accountId)}:role/${name}`;
  if (resource === undefined)
    draft.note(`karpenter.nodeRoleArn takes the role ${name} to have no path. Correct it if it has one.`);
  const isShared = draft.find("aws_eks_node_group", { node_role_arn: arn }).length > 0;
  const role = isShared ? undefined : takeRole(draft, resource, ["karpenter", "nodeRoleName"], NODE_POLICIES);
  for (const spec of classes) if (spec.role === role?.name) delete spec.role;
  const where = { cluster_name: draft.name, principal_arn: arn, type: "EC2_LINUX" };
  const hasEntry = !isShared && draft.find("aws_eks_access_entry", where).some((entry) => draft.take(entry));
  return {
    ...(role ? { nodeRoleName: role.name, nodePolicies: role.policies } : { nodeRoleArn: arn }),
    createAccessEntry: hasEntry ? undefined : false,
    inputs: role && resource && roleInputs("node_iam_role", resource),
  };
}

/** What the module must be told of a role that exists, beside its name. */
function roleInputs(prefix: string, { values }: StateResource): AnyMap {
  const inputs = withoutDefaults(
    {
      path: values.path,
      description: textAt(values, "description"),
      max_session_duration: values.max_session_duration,
      tags: { ...mapAt(values, "tags"), ...mapAt(values, "tags_all") },
    },
    { path: "/", max_session_duration: 3600 },
  );
  return Object.fromEntries(Object.entries(inputs).map(([key, value]) => [`${prefix}_${key}`, value]));
}
