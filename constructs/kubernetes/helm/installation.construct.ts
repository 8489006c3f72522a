import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { TerraformElement, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { formatProblem, isToken, quote, secondsOf, valueAt } from "../../core";
import { movedInto } from "../../terraform/moves.construct";
import { expression } from "../../terraform/text.construct";
import { nameOf, RELEASE_OWNERS, type ManifestsSpec } from "./schema";

/** By each group whose release keeps its first name, the name that it would have if it were new. */
const keptNames = new WeakMap<Release, string>();

/**
 * Keeps two addresses from holding one Helm release, which no construct can see by itself. Terraform would destroy the
 * old address while it creates the new one, and so uninstall the release. The state therefore records each release's
 * address, and a plan stops when that changes without a `moved` block.
 */
class ReleaseOwners extends TerraformElement {
  constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    stack.node.addValidation({ validate: () => clashesIn(stack) });
  }

  override toTerraform(): object {
    const moved = movedInto(this.cdktfStack);
    const owners = releasesIn(this.cdktfStack).flatMap((release) => {
      const { namespaceInput: namespace = "default", provider, friendlyUniqueId } = release;
      const key = [provider?.alias ?? [], namespace, keptNames.get(release) ?? release.nameInput].flat().join("/");
      const isMoved =
        moved.has(`helm_release.${friendlyUniqueId}`) || valueAt(release.toTerraform(), ["moved"]) !== undefined;
      return isToken(key) ? [] : [[key, { owner: friendlyUniqueId, isMoved }] as const];
    });
    const fix =
      'If its key was renamed, add "movedFrom: ${self.input}" to the new entry. Otherwise add a moved block, or remove the old entry in a deploy of its own.';
    const guard = {
      for_each: `\${local.${RELEASE_OWNERS}}`,
      input: "${each.value.owner}",
      // A move makes the record anew. Once the last `moved` block has gone, there is nothing more to plan.
      triggers_replace: '${each.value.isMoved ? each.value.owner : ""}',
      lifecycle: {
        ignore_changes: owners.some(([, { isMoved }]) => isMoved) ? ["input"] : ["input", "triggers_replace"],
        postcondition: {
          condition: "${self.input == each.value.owner}",
          error_message: `The Helm release \${each.key} belongs to helm_release.\${self.input}, so helm_release.\${each.value.owner} would uninstall it. ${fix}`,
        },
      },
    };
    return {
      locals: { [RELEASE_OWNERS]: owners.length > 0 ? Object.fromEntries(owners) : "${{}}" },
      resource: { terraform_data: { [RELEASE_OWNERS]: guard } },
    };
  }
}

function requireUniqueReleases(scope: Construct): void {
  const stack = TerraformStack.of(scope);
  if (stack.node.tryFindChild(RELEASE_OWNERS) === undefined) new ReleaseOwners(stack, RELEASE_OWNERS);
}

/**
 * Lets a group's release keep the name that it was installed with, so that `movedFrom` can be deleted. No object is
 * named after that release. The plan stops if a later entry would take that name.
 */
export function keepName(release: Release, id: string): void {
  const { ignoreChanges = [], postcondition = [] } = release.lifecycle ?? {};
  keptNames.set(release, id);
  const key = `"${release.provider?.alias?.concat("/") ?? ""}\${self.namespace}/\${self.id}"`;
  const own = `"${release.friendlyUniqueId}"`;
  const owner = `try(local.${RELEASE_OWNERS}[${key}].owner, ${own})`;
  const errorMessage = `This group was renamed, and still has the Helm release ${expression("self.id")}. Give helm_release.${expression(owner)} another "name".`;
  release.lifecycle = {
    ...release.lifecycle,
    ignoreChanges: ignoreChanges === "all" ? "all" : [...ignoreChanges, "name"],
    postcondition: [...postcondition, { condition: expression(`${owner} == ${own}`), errorMessage }],
  };
}

function releasesIn(stack: TerraformStack): Release[] {
  return stack.node.findAll().filter((one) => one instanceof Release);
}

function clashesIn(stack: TerraformStack): string[] {
  const owners = new Map<string, string>();
  return releasesIn(stack).flatMap((release) => {
    const { nameInput: name, namespaceInput: namespace = "default", provider, node } = release;
    const key = JSON.stringify([provider?.alias, namespace, name]);
    const owner = owners.get(key);
    owners.set(key, node.path);
    if (owner === undefined) return [];
    return formatProblem({
      rule: "order/duplicate-release",
      severity: "error",
      path: [],
      message: `${owner} and ${node.path} both make the Helm release ${quote(name)} in ${quote(namespace)}, so each apply would overwrite one with the other.`,
      fix: "Rename or remove one. If they are for two clusters, give each its own stack, or its own provider through `transform`.",
    });
  });
}

const HISTORY = 10;
const LONGEST_WAIT_KEY = "keelson:longest-wait";

/** Caps the time-out of every release in a scope, for credentials that expire. Call it before adding to the scope. */
export function limitWaits(scope: Construct, seconds: number): void {
  scope.node.setContext(LONGEST_WAIT_KEY, seconds);
}

/** The part of a `helm_release` that charts and manifests share. */
export function installation(scope: Construct, spec: Omit<ManifestsSpec, "objects">): Omit<ReleaseConfig, "chart"> {
  requireUniqueReleases(scope);
  const longestWait = (scope.node.tryGetContext(LONGEST_WAIT_KEY) as number | undefined) ?? Infinity;
  return {
    name: nameOf(scope.node.id, spec),
    namespace: spec.namespace,
    createNamespace: spec.createNamespace && !/^(default|kube-system)$/.test(spec.namespace),
    wait: spec.wait,
    timeout: Math.min(secondsOf(spec.timeout), longestWait),
    takeOwnership: spec.adopt || undefined,
    // Lets the next apply go on from an install that failed or was cut off.
    upgradeInstall: true,
    // Without it the provider copies all values into `metadata`, where a plan shows them, sensitive or not.
    setWoRevision: 1,
    maxHistory: HISTORY,
  };
}
