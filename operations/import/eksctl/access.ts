// Who may use the cluster: access entries, `aws-auth` mappings and OIDC providers.
import { isDeepStrictEqual } from "node:util";
import { ACCESS_POLICIES, nodeEntryType } from "../../../constructs/aws/eks/access";
import type { Path } from "../../../constructs/core";
import { asCode } from "../../../constructs/terraform/migration";
import type { SourceNode } from "../source-node";
import type { Conversion } from "./conversion";

export function convertAccess(cluster: Conversion): void {
  const { config } = cluster;
  const access = config.at("accessConfig");
  const mode = access.at("authenticationMode");
  if (mode.text === "CONFIG_MAP") {
    cluster.put(["authenticationMode"], mode, "API_AND_CONFIG_MAP");
    cluster.converted(mode, "Keelson needs access entries, so the cluster reads them beside the aws-auth ConfigMap.");
  } else cluster.put(["authenticationMode"], mode);
  cluster.put(["callerIsAdmin"], access.at("bootstrapClusterCreatorAdminPermissions"));
  for (const entry of access.at("accessEntries").items) convertEntry(cluster, entry);
  for (const mapping of config.at("iamIdentityMappings").items) convertMapping(cluster, mapping);

  for (const provider of config.at("identityProviders").items) {
    const name = cluster.text(provider.at("name")) ?? "";
    const same = ["usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix", "requiredClaims"];
    const names = {
      issuerURL: "issuerUrl",
      clientID: "clientId",
      ...Object.fromEntries(same.map((key) => [key, key])),
    };
    cluster.copy(["identityProviders", name], provider, names);
    cluster.put(
      ["transform", `identityProvider.${name}`, "tags"],
      provider.at("tags"),
      asCode(cluster.textMap(provider.at("tags"))),
    );
    if (provider.at("type").text === "oidc") cluster.use(provider.at("type"));
  }
}

function addEntry(cluster: Conversion, principal: SourceNode): Path {
  const principalArn = cluster.text(principal) ?? "";
  const at = ["access", cluster.freeKey(["access"], principalArn.split(/[/:]/).at(-1) ?? "")];
  cluster.put([...at, "principalArn"], principal, principalArn);
  return at;
}

function convertEntry(cluster: Conversion, entry: SourceNode): void {
  const at = addEntry(cluster, entry.at("principalARN"));
  if (cluster.text(entry.at("type")) !== "STANDARD") cluster.put([...at, "type"], entry.at("type"));
  cluster.copy(at, entry, { kubernetesGroups: "groups", kubernetesUsername: "username" });

  const policies = entry.at("accessPolicies").items;
  const scope = policies[0]?.at("accessScope");
  for (const policy of policies) {
    if (!isDeepStrictEqual(policy.at("accessScope").value, scope?.value)) {
      const fix = 'Add an aws_eks_access_policy_association for it under "terraform".';
      cluster.lost(policy, "An entry's policies share one scope, and this one has another.", fix);
      continue;
    }
    const arn = cluster.text(policy.at("policyARN")) ?? "";
    const [short] = Object.entries(ACCESS_POLICIES).find(([, name]) => arn.endsWith(`/${name}`)) ?? [];
    if (short && cluster.get(...at, "policy") === undefined) cluster.put([...at, "policy"], policy, short);
    else cluster.append([...at, "policyArns"], policy, [arn]);
    // An empty list is written too, for check to refuse: without one the policy would hold everywhere.
    if (cluster.text(policy.at("accessScope", "type")) !== "cluster")
      cluster.set(
        [...at, "namespaces"],
        cluster.texts(policy.at("accessScope", "namespaces")),
        policy.at("accessScope"),
      );
  }
}

function convertMapping(cluster: Conversion, mapping: SourceNode): void {
  if (!mapping.at("arn").isGiven) {
    const message = "An access entry is for one role or user, so a mapping of a whole account or a service has none.";
    cluster.lost(mapping, message, 'List the roles under "access".');
    return;
  }
  const at = addEntry(cluster, mapping.at("arn"));
  cluster.use(mapping.at("noDuplicateARNs"));
  cluster.changed(
    mapping,
    "This mapping in aws-auth is now an access entry.",
    "If the role has a path, add it to the ARN.",
  );
  const groups = mapping.at("groups").items;
  const names = groups.map(({ text }) => text);
  if (names.includes("system:nodes")) {
    cluster.put([...at, "type"], cluster.use(mapping), nodeEntryType(names));
    return;
  }
  cluster.put([...at, "username"], mapping.at("username"));
  for (const group of groups) {
    if (group.text === "system:masters") cluster.put([...at, "policy"], cluster.use(group), "cluster-admin");
    else cluster.append([...at, "groups"], group, [cluster.text(group)]);
  }
}
