// Terraform Cloud's side of dynamic provider credentials: what a run's identity token says of it.

export const RUN_PHASES = ["plan", "apply"] as const;
export type RunPhase = (typeof RUN_PHASES)[number];

/** Workspaces of one project, which a cloud is to trust. */
export interface Workspaces {
  /** The host that issues their tokens. */
  readonly hostname: string;
  readonly organization: string;
  /** Absent for the organization's default project. */
  readonly project?: string;
  readonly names: readonly string[];
}

/** The `sub` claim of each workspace's tokens. The default project can be renamed, so `*` stands for its name. */
export function subjectsOf({ organization, project = "*", names }: Workspaces, phase: RunPhase): string[] {
  return names.map((name) => `organization:${organization}:project:${project}:workspace:${name}:run_phase:${phase}`);
}
