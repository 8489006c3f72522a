// What a cluster's runs need outside its own project: in a Shared VPC's or a fleet's, and on keys, zones and secrets.
import { valuesAt, type AnyMap } from "../../core";
import type { StackReader } from "../../terraform/read/stack";
import { knownParts } from "../../terraform/read/unknown";
import { gkePermissions, JOIN_FLEET, type TypeRoles } from "../gke/deploy-permissions";

/** Roles on another project, or on one resource in it. */
export interface OutsideNeed extends TypeRoles {
  /** It has an unknown part where a variable names it. */
  readonly project: string;
  readonly on?: { readonly kind: "key" | "zone" | "secret" | "account"; readonly name: string };
  /** The one role that the runs may grant on the project. They may change nothing else in its policy. */
  readonly delegates?: string;
}

export function outsideNeeds(stacks: readonly StackReader[], home: string): OutsideNeed[] {
  return stacks
    .flatMap((stack) =>
      [...stack.configuration.blocks.values()].flatMap((block) =>
        needsOf(block.mode === "data" ? `data.${block.type}` : block.type, stack.attributes(block), home),
      ),
    )
    .filter(({ project }) => project !== home);
}

function needsOf(type: string, attributes: AnyMap, home: string): OutsideNeed[] {
  const roles = gkePermissions[type];
  if (roles === undefined) return [];
  const texts = (path: string): string[] => valuesAt(attributes, path.split(".")).map(String);
  const [project = home] = [...texts("project"), ...texts("project_id")];
  const on = (kind: "key" | "zone" | "secret", attribute: string): OutsideNeed[] =>
    texts(attribute).map((name) => {
      const holder = /^projects\/([^/]+)/.exec(name)?.[1] ?? (kind === "key" ? name : project);
      return { ...roles, project: holder, on: { kind, name } };
    });
  switch (type) {
    case "google_kms_crypto_key_iam_member":
      // `keelson preflight` reads the key itself. The cases below do the same for the nodes' service accounts and a
      // Shared VPC's subnet.
      return on("key", "crypto_key_id").map((need) => ({ ...need, read: [...need.read, "cloudkms.viewer"] }));
    case "google_dns_managed_zone_iam_member":
      return on("zone", "managed_zone");
    case "google_secret_manager_secret_iam_member":
      return on("secret", "secret_id");
    case "google_service_account_iam_member":
      return onAccounts(texts("service_account_id"), roles);
    case "google_project_iam_member":
      return [{ project, read: roles.read, delegates: String(attributes.role) }];
    case "google_container_cluster":
    case "google_container_node_pool": {
      const accounts = ["node_config", "cluster_autoscaling.auto_provisioning_defaults"];
      const emails = accounts.flatMap((block) => texts(`${block}.service_account`));
      return [
        ...texts("fleet.project").map((host) => ({ project: host, read: [], write: [JOIN_FLEET] })),
        ...onAccounts(emails, { read: ["iam.serviceAccountViewer"], write: ["iam.serviceAccountUser"] }),
        ...texts("subnetwork")
          .flatMap((id) => /^projects\/([^/]+)/.exec(id)?.[1] ?? [])
          .map((host) => ({ project: host, read: ["compute.networkViewer"] })),
      ];
    }
    default:
      return [{ ...roles, project }];
  }
}

/** An account that the stack makes has an unknown address, and is in the cluster's own project. */
function onAccounts(addresses: readonly string[], roles: TypeRoles): OutsideNeed[] {
  return addresses.flatMap((address) => {
    const known = knownParts(address).join("");
    const [email, domain] = /[^/]+@(.+)\.iam\.gserviceaccount\.com$/.exec(known) ?? [];
    if (domain === undefined) return [];
    const project = domain.replace(/^([^.]+)\.(.+)/, "$2:$1");
    return [{ ...roles, project, on: { kind: "account", name: `projects/${project}/serviceAccounts/${email}` } }];
  });
}
