import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { isToken, refusal } from "../../constructs/core";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";

const USUAL_PLACE = "~/.kube/config";

/** The files to read: the flag's, else the one that the fleet file names, else those that kubectl would. */
export function kubeconfigFiles({ spec, folder }: CheckedCluster, flag?: string): string[] {
  if (flag !== undefined) return [flag];
  if (spec.kind === "kubernetes" && spec.kubeconfig !== USUAL_PLACE && !isToken(spec.kubeconfig)) {
    const path = fromHome(spec.kubeconfig);
    return [existsSync(path) ? path : resolve(folder, path)];
  }
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed : [fromHome(USUAL_PLACE)];
}

/**
 * Merges files as kubectl does: the first to define a name wins. The client's own `loadFromDefault` is of no use here,
 * because without a file it falls back to the pod's own cluster or to localhost.
 */
export async function loadKubeconfig(files: readonly string[]): Promise<KubeConfig> {
  const present = files.filter((file) => existsSync(file));
  if (present.length === 0) {
    const message = `There is no kubeconfig at ${files.join(" or ")}.`;
    throw refusal("live/no-kubeconfig", message, "Name one with --kubeconfig, or in KUBECONFIG.");
  }
  const { KubeConfig } = await import("@kubernetes/client-node");
  const parts = present.map((file) => {
    const part = new KubeConfig();
    try {
      part.loadFromFile(file, { onInvalidEntry: "filter" });
    } catch (error) {
      // Later lines quote the file, and it holds credentials.
      const cause = error instanceof TypeError ? "it is empty" : (error as Error).message.split("\n")[0];
      const fix = 'Mend it until "kubectl config get-contexts" accepts it.';
      throw refusal("live/unreadable-kubeconfig", `This kubeconfig cannot be read: ${cause}.`, fix, { file });
    }
    return part;
  });
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: firstOfEach(parts.flatMap((part) => part.clusters)),
    users: firstOfEach(parts.flatMap((part) => part.users)),
    contexts: firstOfEach(parts.flatMap((part) => part.contexts)),
    currentContext: parts.map((part) => part.currentContext).find(Boolean),
  });
  return merged;
}

function firstOfEach<Entry extends { readonly name: string }>(entries: readonly Entry[]): Entry[] {
  return entries.filter((entry, index) => entries.findIndex(({ name }) => name === entry.name) === index);
}

function fromHome(path: string): string {
  return /^~[/\\]/.test(path) ? join(homedir(), path.slice(2)) : path;
}
