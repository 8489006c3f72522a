import { TerraformBackend, type TerraformRemoteState, type TerraformStack } from "cdktf";
import { refusal, type AnyMap } from "../core";
import { workspaceName, type BackendSpec } from "./backend";

/** The project's folder as Terraform sees it, from `cdktf.out/stacks/STACK`. */
export const PROJECT_FOLDER = "../../..";

function localStateFile(stackName: string): string {
  return `terraform.${stackName}.tfstate`;
}

/** Where a stack keeps its state. CDKTF's own backends write an absolute path, or run `terraform` during synth. */
export class Backend extends TerraformBackend {
  private readonly settings: AnyMap;

  constructor(stack: TerraformStack, spec: BackendSpec = {}, projectFolder = PROJECT_FOLDER) {
    const [type, settings] = backendOf(stack.node.id, spec, projectFolder);
    super(stack, "backend", type);
    this.settings = settings;
  }

  override toTerraform(): AnyMap {
    return {
      terraform: this.name === "cloud" ? { cloud: this.settings } : { backend: { [this.name]: this.settings } },
    };
  }

  override toMetadata(): AnyMap {
    return { backend: this.name, ...(this.name === "cloud" && { cloud: "tfc" }) };
  }

  getRemoteStateDataSource(): TerraformRemoteState {
    throw refusal(
      "keelson/cross-stack-reference",
      `Another stack refers to a value of ${this.cdktfStack.node.id}, and a fleet's stacks share no state.`,
      "Look the value up by name with a data source, or add the resource to that stack.",
    );
  }
}

export function backendOf(
  stackName: string,
  { cloud, s3, gcs }: BackendSpec,
  projectFolder: string,
): [type: string, settings: AnyMap] {
  const within = (prefix: string | undefined): string =>
    prefix ? `${prefix.replace(/\/$/, "")}/${stackName}` : stackName;
  if (cloud) {
    const { organization, hostname, project } = cloud;
    const name = workspaceName(stackName, cloud);
    return ["cloud", { organization, hostname, workspaces: { name, project } }];
  }
  if (s3) {
    const { bucket, region, prefix, kmsKeyArn, assumeRole } = s3;
    const key = `${within(prefix)}.tfstate`;
    const access = { kms_key_id: kmsKeyArn, assume_role: assumeRole && { role_arn: assumeRole } };
    return ["s3", { bucket, region, key, encrypt: true, use_lockfile: true, ...access }];
  }
  if (gcs) return ["gcs", { bucket: gcs.bucket, prefix: within(gcs.prefix) }];
  return ["local", { path: `${projectFolder}/${localStateFile(stackName)}` }];
}
