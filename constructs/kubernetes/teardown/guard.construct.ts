import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { compareVersions } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { installation } from "../helm/installation.construct";
import { Manifests } from "../helm/release.construct";
import { mirrored } from "../mirrors";
import { mirrorsOf } from "../mirrors.construct";
import { guardObjects, KUBECTL_IMAGE, type GuardPlacement, type Leftovers } from "./guard";

/** The Kubernetes project has published this image with every release since 1.28. */
const KUBECTL = { image: KUBECTL_IMAGE, oldest: "1.28", fallback: "1.34" };

/** The Job gives up this much sooner than Helm, whose own time-out would not show the Job's name. */
const HEAD_START_SECONDS = 15;

export interface TeardownGuardProps extends GuardPlacement, ComponentProps<{ release: ReleaseConfig }> {
  readonly leftovers: Leftovers;
  /** Chooses the version of kubectl. */
  readonly kubernetesVersion?: string;
  /** Changing it removes the old guard, which waits as on a destroy. @default "kube-system" */
  readonly namespace?: string;
  /** How long one destroy waits. @default the leftovers' own */
  readonly timeout?: string;
}

/**
 * Keeps a controller, and all that it depends on, until it has cleaned up. Make the guard depend on the controller, and
 * whatever gives the controller work depend on the guard. A refused uninstall stays in the state, so it holds every time.
 */
export class TeardownGuard extends Component {
  private readonly manifests: Manifests;

  constructor(scope: Construct, id: string, props: TeardownGuardProps) {
    super(scope, id, props);
    const { leftovers, namespace = "kube-system", timeout = leftovers.defaultTimeout, dependsOn, transform } = props;
    const release = {
      name: leftovers.releaseName,
      namespace,
      timeout,
      createNamespace: false,
      wait: true,
      adopt: false,
    };
    const seconds = installation(this, release).timeout ?? 0;
    const objects = guardObjects({
      ...props,
      namespace: props.podNamespace ?? namespace,
      image: mirrored(kubectlImage(props.kubernetesVersion), mirrorsOf(this).images),
      waitSeconds: Math.max(seconds - HEAD_START_SECONDS, Math.ceil(seconds / 2)),
    });
    this.manifests = new Manifests(this, "hook", { ...release, objects, dependsOn, transform });
  }

  override get dependables(): ITerraformDependable[] {
    return this.manifests.dependables;
  }
}

function kubectlImage(kubernetesVersion = ""): string {
  const minor = /^1\.\d+/.exec(kubernetesVersion)?.[0] ?? KUBECTL.fallback;
  return `${KUBECTL.image}:v${compareVersions(minor, KUBECTL.oldest) < 0 ? KUBECTL.oldest : minor}.0`;
}
