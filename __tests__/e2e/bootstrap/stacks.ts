import { join } from "node:path";
import { keelson, type Project, Terraform } from "../rig";

/** Runs `keelson synth --bootstrap` on a project's fleet file. Gives the stacks by name, in the order printed. */
export async function synthBootstrap(project: Project, env?: NodeJS.ProcessEnv) {
  const args = ["synth", "fleet.yaml", "--bootstrap", "--format", "json"];
  const names: string[] = JSON.parse((await keelson(args, { cwd: project.folder })).stdout).stacks;
  return Object.fromEntries(
    names.map((name) => [name, new Terraform(join(project.out, "bootstrap/stacks", name), { env })]),
  );
}

/** The role that Terraform Cloud would take for a stack's run, going by its workspace's variables. */
export function roleOfRun(workspaces: Terraform, stack: string, phase: "plan" | "apply"): string {
  const variables = Object.values<Record<string, string>>(workspaces.config.resource.tfe_variable);
  return variables.find(
    ({ workspace_id, key }) =>
      workspace_id === `\${tfe_workspace.${stack}.id}` && key === `TFC_AWS_${phase.toUpperCase()}_ROLE_ARN`,
  )!.value!;
}
