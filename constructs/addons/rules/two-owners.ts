import { grantedIdentity, roleNaming } from "../on-eks";
import { contextOf, serviceAccountOf } from "../plan";
import { formatPath, type Path } from "../../core/path";
import { hasToken } from "../../core/tokens";
import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const twoOwners: Rule<AddonSetSubject> = {
  name: "addons/two-owners",
  severity: "error",
  summary: "Two add-ons, workload roles or releases claim one release, service account or role name.",
  *check(subject) {
    const owners = new Map<string, Path>();
    for (const [path, claim] of claimsOf(subject)) {
      if (hasToken(claim)) continue;
      const first = owners.get(claim);
      if (first === undefined) owners.set(claim, path);
      // Two releases of one name are another rule's to report.
      else if (first[0] === "addons" || first[0] === "workloadRoles") {
        yield {
          path,
          message: `This and ${formatPath(first)} would both own ${claim}.`,
          fix: 'Give one of them another name. For more permissions, add "statements" to the first.',
        };
      }
    }
  },
};

function* claimsOf({ spec, chosen, cluster, site }: AddonSetSubject): Iterable<[Path, string]> {
  for (const addon of chosen) {
    const path = pathOf(addon);
    const { namespace, releaseName } = contextOf(addon, cluster);
    const account = serviceAccountOf(addon);
    const { serviceAccount, roleName, roleArn } = addon.settings;
    yield [path, `the release ${namespace}/${releaseName}`];
    if (account && (!serviceAccount.existing || (site && grantedIdentity(addon, site)))) {
      yield [path, `the service account ${namespace}/${account}`];
    }
    const derived = site && grantedIdentity(addon, site) && !roleArn && roleNaming(addon, site.facts).name;
    if (roleName) yield [[...path, "roleName"], `the role ${roleName}`];
    else if (derived) yield [path, `the role ${derived}`];
  }
  for (const [key, { namespace, serviceAccount, roleName }] of Object.entries(spec.workloadRoles)) {
    yield [["workloadRoles", key], `the service account ${namespace}/${serviceAccount.name ?? key}`];
    if (roleName) yield [["workloadRoles", key, "roleName"], `the role ${roleName}`];
  }
  for (const section of ["releases", "manifests"] as const) {
    for (const [key, { name, namespace }] of Object.entries(spec[section])) {
      if (name !== undefined || !(key in spec.addons))
        yield [[section, key], `the release ${namespace}/${name ?? key}`];
    }
  }
}
