import * as z from "zod";
import { compareVersions, list, shorten, someText, TERRAFORM_VERSIONS, text, validated } from "../core";

const keyPrefix = text(
  /^[^/]+(\/[^/]+)*\/?$/,
  "a key prefix",
  'Write folders without a leading "/", such as "clusters/prod".',
);

export const DEFAULT_HOSTNAME = "app.terraform.io";

const terraformVersion = validated(
  text(/^(~> ?)?\d+\.\d+\.\d+$/, "a version of Terraform", 'Write one such as "1.15.5" or "~> 1.15.0".'),
  (version) =>
    compareVersions(version, TERRAFORM_VERSIONS) < 0
      ? { message: `The stacks need Terraform ${TERRAFORM_VERSIONS}.`, fix: "Choose a newer version." }
      : undefined,
);

const policyArn = text(
  /^arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/\S+$/,
  "the ARN of a policy",
  'Write one such as "arn:aws:iam::aws:policy/Name".',
);
const googleRole = text(
  /^((projects|organizations)\/[^/]+\/)?roles\/[\w.]+$/,
  "a role",
  'Write one such as "roles/dns.admin".',
);

export const bootstrapSchema = z.strictObject({
  /** The version of Terraform that the workspaces run. @default "1.15.5" */
  terraformVersion: terraformVersion.default("1.15.5"),
  /** Tags for the workspaces. @default {} */
  tags: z.record(z.string(), z.string()).default({}),
  /** The name of an agent pool that exists. The workspaces then run on its agents. */
  agentPool: someText.optional(),
  /** Whether to make `project`. With `false`, it is looked up. @default true */
  createProject: z.boolean().default(true),
  /** Whether to make the account's OIDC provider, or the Google project's pool. With `false`, it must exist. @default true */
  createIdentityProvider: z.boolean().default(true),
  /** The ARN of a permissions boundary for the two AWS roles. */
  permissionsBoundary: policyArn.optional(),
  /** More policies for the AWS roles, for resources of your own. @default {} */
  awsPolicies: z
    .strictObject({
      /** The ARNs of policies for both roles. @default [] */
      plan: list(policyArn).default([]),
      /** The ARNs of policies for the apply role alone. @default [] */
      apply: list(policyArn).default([]),
    })
    .prefault({}),
  /** More roles on the project for the Google service accounts, for resources of your own. @default {} */
  googleRoles: z
    .strictObject({
      /** Roles for both accounts. @default [] */
      plan: list(googleRole).default([]),
      /** Roles for the apply account alone. @default [] */
      apply: list(googleRole).default([]),
    })
    .prefault({}),
});
export type BootstrapSpec = z.output<typeof bootstrapSchema>;

export const backendSchema = validated(
  z.strictObject({
    /** Terraform Cloud or Enterprise, with one workspace a stack. */
    cloud: z
      .strictObject({
        /** The organization that holds the workspaces. */
        organization: someText,
        /** The project that new workspaces are made in. */
        project: someText.optional(),
        /** The host of Terraform Enterprise, or of another region. @default "app.terraform.io" */
        hostname: text(
          /^[A-Za-z0-9.-]+(:\d+)?$/,
          "a host name",
          "Write the host alone, with no scheme or path.",
        ).default(DEFAULT_HOSTNAME),
        /** Put before each stack's name to make its workspace's name. */
        workspacePrefix: text(
          /^[A-Za-z0-9_-]+$/,
          "part of a workspace's name",
          'Use letters, digits, "-" and "_".',
        ).optional(),
        /** What `keelson synth --bootstrap` makes. With this key, even empty, a cluster's own stacks are set up for its two roles. */
        bootstrap: bootstrapSchema.optional(),
      })
      .optional(),
    /** An S3 bucket, with one key a stack and S3's own locking. */
    s3: z
      .strictObject({
        /** The bucket, which must exist. */
        bucket: someText,
        /** The bucket's region. */
        region: someText,
        /** The folder that holds the state files. */
        prefix: keyPrefix.optional(),
        /** The ARN of a KMS key that encrypts the state, instead of S3's own. */
        kmsKeyArn: someText.optional(),
        /** The ARN of a role to assume for the bucket. */
        assumeRole: someText.optional(),
      })
      .optional(),
    /** A Cloud Storage bucket, with one prefix a stack. */
    gcs: z
      .strictObject({
        /** The bucket, which must exist. */
        bucket: someText,
        /** The folder that holds the state files. */
        prefix: keyPrefix.optional(),
      })
      .optional(),
  }),
  (backend) =>
    Object.values(backend).filter(Boolean).length === 1
      ? undefined
      : {
          message: "State has exactly one home.",
          fix: 'Give one of "cloud", "s3" and "gcs", or remove "backend" for local state.',
        },
);
export type BackendSpec = z.output<typeof backendSchema>;
export type CloudSpec = NonNullable<BackendSpec["cloud"]>;

const WORKSPACE_NAME_LIMIT = 90;

export function workspaceName(stackName: string, { workspacePrefix = "" }: CloudSpec): string {
  return shorten(workspacePrefix + stackName, WORKSPACE_NAME_LIMIT);
}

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
