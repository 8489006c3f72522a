import { DataTfeAgentPool } from "@cdktf/provider-tfe/lib/data-tfe-agent-pool";
import { DataTfeProject } from "@cdktf/provider-tfe/lib/data-tfe-project";
import { Project } from "@cdktf/provider-tfe/lib/project";
import { Variable } from "@cdktf/provider-tfe/lib/variable";
import { Workspace } from "@cdktf/provider-tfe/lib/workspace";
import { WorkspaceSettings } from "@cdktf/provider-tfe/lib/workspace-settings";
import type { Construct } from "constructs";
import { unlessEmpty } from "../core";
import type { BootstrapSpec } from "./backend";
import { Component } from "./component.construct";

/** A project of the provider's organization. */
export class CloudProject extends Component {
  readonly id: string;

  constructor(scope: Construct, name: string, { create }: { readonly create: boolean }) {
    super(scope, `project-${name}`);
    this.id = create ? this.add(Project, "", { name }).id : this.add(DataTfeProject, "", { name }).id;
  }
}

interface CloudWorkspaceProps extends Pick<BootstrapSpec, "terraformVersion" | "tags" | "agentPool"> {
  readonly name: string;
  readonly project?: CloudProject;
  readonly environment: Readonly<Record<string, string>>;
}

/** A workspace for the CLI-driven workflow, with the environment variables of its runs. */
export class CloudWorkspace extends Component {
  constructor(scope: Construct, id: string, props: CloudWorkspaceProps) {
    super(scope, id);
    const { name, project, terraformVersion, tags, agentPool, environment } = props;
    const workspaceId = this.add(Workspace, "", {
      name,
      projectId: project?.id,
      terraformVersion,
      tags: unlessEmpty(tags),
    }).id;
    if (agentPool !== undefined) {
      const agentPoolId = this.add(DataTfeAgentPool, "", { name: agentPool }).id;
      this.add(WorkspaceSettings, "", { workspaceId, executionMode: "agent", agentPoolId });
    }
    for (const [key, value] of Object.entries(environment)) {
      this.add(Variable, key.toLowerCase().replaceAll("_", "-"), { workspaceId, category: "env", key, value });
    }
  }
}
