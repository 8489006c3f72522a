import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { TERRAFORM_VERSIONS, type ProviderName } from "../../constructs/core";
import { Backend, PROJECT_FOLDER } from "../../constructs/terraform/backend.construct";
import { startOwnedRecord } from "../../constructs/terraform/stack-files.construct";
import type { FleetSettings } from "../fleet/settings";

/** A stack that an administrator applies. Its state is local, because it makes what a remote run needs. */
export class BootstrapStack extends TerraformStack {
  constructor(
    scope: Construct,
    name: string,
    private readonly providerVersions: FleetSettings["providerVersions"],
  ) {
    super(scope, `${name.replace(/[^\w-]/g, "-")}-bootstrap`);
    // These stacks lie one folder deeper than a cluster's.
    new Backend(this, {}, `../${PROJECT_FOLDER}`);
    this.addOverride("terraform.required_version", TERRAFORM_VERSIONS);
    startOwnedRecord(this);
  }

  /** Gives a provider of this stack the fleet's version for it. */
  pin(provider: ProviderName): void {
    const version = this.providerVersions[provider];
    if (version !== undefined) this.addOverride(`terraform.required_providers.${provider}.version`, version);
  }
}
