import * as z from "zod";
import { validated, someText, text } from "../core/fields";
import { shorten } from "../core/names";

const keyPrefix = text(
  /^[^/]+(\/[^/]+)*\/?$/,
  "a key prefix",
  'Write folders without a leading "/", such as "clusters/prod".',
);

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
        ).default("app.terraform.io"),
        /** Put before each stack's name to make its workspace's name. */
        workspacePrefix: text(
          /^[A-Za-z0-9_-]+$/,
          "part of a workspace's name",
          'Use letters, digits, "-" and "_".',
        ).optional(),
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

const WORKSPACE_NAME_LIMIT = 90;

export function workspaceName(stackName: string, { workspacePrefix = "" }: NonNullable<BackendSpec["cloud"]>): string {
  return shorten(workspacePrefix + stackName, WORKSPACE_NAME_LIMIT);
}
