import { Aspects, TerraformResource, TerraformStack, type TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";

/** An association holds after 5 to 10 seconds (aws/eks-pod-identity-agent#52), and no API tells when. */
const DURATION = "15s";
const PROVIDER = { source: "hashicorp/time", version: "~> 0.13" };

export interface AssociationWaitConfig extends TerraformMetaArguments {
  /** How long to wait, such as `30s`. @default "15s" */
  readonly createDuration?: string;
  /** When one of these changes, the next apply waits again. */
  readonly triggers: Readonly<Record<string, string>>;
}

const requiring = new WeakSet<TerraformStack>();

/**
 * A `time_sleep` between a Pod Identity association and its pods. EKS injects credentials only when a pod is made, so
 * one that comes before the association holds never gets any.
 */
export class AssociationWait extends TerraformResource {
  static readonly tfResourceType = "time_sleep";
  createDuration: string;
  triggers: Readonly<Record<string, string>>;

  constructor(scope: Construct, id: string, { createDuration = DURATION, triggers, ...meta }: AssociationWaitConfig) {
    super(scope, id, { ...meta, terraformResourceType: AssociationWait.tfResourceType });
    this.createDuration = createDuration;
    this.triggers = triggers;
    requireTimeProvider(TerraformStack.of(this));
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { create_duration: this.createDuration, triggers: this.triggers };
  }
}

/** The provider has no settings, so it needs no binding. A stack that has one of its own keeps that version. */
function requireTimeProvider(stack: TerraformStack): void {
  if (requiring.has(stack)) return;
  requiring.add(stack);
  Aspects.of(stack).add({
    visit: (node) => {
      if (node !== stack || stack.allProviders().some(({ terraformResourceType: type }) => type === "time")) return;
      stack.addOverride("terraform.required_providers.time", PROVIDER);
    },
  });
}
