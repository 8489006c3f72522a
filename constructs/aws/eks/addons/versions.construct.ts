import { DataAwsEksAddonVersion } from "@cdktf/provider-aws/lib/data-aws-eks-addon-version";
import { conditional, Op, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { Component, type Position } from "../../../terraform/component.construct";
import { expression } from "../../../terraform/text.construct";
import { VERSION_RECORD } from "./schema";

/**
 * Versions for add-ons that move when the cluster's Kubernetes version does, and at no other time. The state keeps
 * EKS's defaults as they were at that apply. Until the first such move there are none, and each add-on stays as it is.
 */
export class FollowingVersions extends Component {
  /** The Kubernetes version of the first apply. */
  private readonly first: TerraformResource;
  private readonly defaults: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly kubernetesVersion: string,
    position: Position,
  ) {
    super(scope, id, position);
    this.first = this.addRecord("first", []);
    this.first.addOverride("input", kubernetesVersion);
    this.defaults = this.addRecord("", [kubernetesVersion]);
  }

  of(addonName: string): string {
    const { kubernetesVersion, first, defaults } = this;
    // Unlike `output`, a terraform_data's `input` is known before the resource is created.
    const hasMoved = Op.neq(first.getStringAttribute("input"), kubernetesVersion);
    // The look-up has no count: one that depends on a terraform_data would fail `terraform import` until the first
    // apply.
    const { version } = this.add(DataAwsEksAddonVersion, addonName, { addonName, kubernetesVersion });
    defaults.addOverride(`input.${addonName}`, conditional(hasMoved, version, ""));
    return expression(`try(coalesce(terraform_data.${defaults.friendlyUniqueId}.input["${addonName}"]), null)`);
  }

  private addRecord(part: string, triggers: readonly string[]): TerraformResource {
    const lifecycle = { ignoreChanges: ["input"] };
    const record = this.add(TerraformResource, part, { terraformResourceType: "terraform_data", lifecycle });
    record.addOverride("triggers_replace", [VERSION_RECORD, ...triggers]);
    return record;
  }
}
