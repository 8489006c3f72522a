import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import type { TerraformStack } from "cdktf";
import { createElement } from "../terraform/element.construct";
import { encode } from "../terraform/text.construct";

/** The two providers of one cluster. Where they have an alias, give them to constructs as `providers`. */
export type ClusterProviders = readonly [helm: HelmProvider, kubernetes: KubernetesProvider];

/** A way into an API server, in the words that both providers share. */
interface ClusterLogin {
  readonly host?: string;
  readonly clusterCaCertificate?: string;
  readonly token?: string;
  readonly exec?: { readonly apiVersion: string; readonly command: string; readonly args: string[] };
  readonly configPath?: string;
  readonly configContext?: string;
}

export function addClusterProviders(stack: TerraformStack, login: ClusterLogin, alias?: string): ClusterProviders {
  const { exec, ...rest } = encode(login);
  const suffix = alias === undefined ? "" : `-${alias}`;
  return [
    createElement(HelmProvider, stack, `HelmProvider${suffix}`, { alias, kubernetes: { ...rest, exec } }, ""),
    createElement(
      KubernetesProvider,
      stack,
      `KubernetesProvider${suffix}`,
      { alias, ...rest, exec: exec && [exec] },
      "",
    ),
  ];
}
