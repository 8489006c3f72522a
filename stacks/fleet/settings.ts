import * as z from "zod";
import { hasToken, list, literalName, NEEDED_AT_SYNTH, someText, text, wholeNumber } from "../../constructs/core";
import { mirrorsSchema } from "../../constructs/kubernetes/mirrors";
import { backendSchema } from "../../constructs/terraform/backend";

const intendedDifference = z.strictObject({
  /** The setting, as `keelson parity` prints it. It covers what is inside, and `*` stands for any part of one key. */
  path: someText,
  /** Why the clusters differ here. */
  reason: someText,
  /** With one name, that cluster may differ from any other; with more, these may differ from each other. Defaults to all. */
  clusters: list(z.string(), { min: 1 }).optional(),
});
export type IntendedDifference = z.output<typeof intendedDifference>;

const paritySchema = z.strictObject({
  /** The differences between clusters that `keelson parity --strict` accepts. @default [] */
  intended: z.array(intendedDifference).default([]),
});

export const FORMAT_VERSION = 1;

const CONSTRAINT = String.raw`(=|!=|>=?|<=?|~>)?\s*\d+(\.\d+){0,2}(-[0-9A-Za-z.-]+)?`;
const versionConstraint = text(
  new RegExp(`^${CONSTRAINT}(\\s*,\\s*${CONSTRAINT})*$`),
  "a Terraform version constraint",
  'Write one such as "6.28.0" or "~> 6.28".',
);

const variableName = literalName(
  /^(?!(source|version|providers|count|for_each|lifecycle|depends_on|locals)$)[A-Za-z_][A-Za-z0-9_-]*$/,
  "a name that Terraform accepts for a variable",
  'Use letters, digits, "_" and "-", start with a letter, and avoid the names of meta-arguments.',
);

const variable = z.strictObject({
  /** The kind of value. `list` is a list of text. @default "string" */
  type: z.enum(["string", "number", "bool", "list"]).default("string"),
  /** Whether Terraform hides the value in its output. @default false */
  sensitive: z.boolean().default(false),
  /** What the variable is for. */
  description: z.string().optional(),
  /** The value when none is given. A sensitive variable has none. */
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).optional(),
});

const providerVersions = z.strictObject({
  /** A version or constraint for `hashicorp/aws`. */
  aws: versionConstraint.optional(),
  /** A version or constraint for `hashicorp/google`. */
  google: versionConstraint.optional(),
  /** A version or constraint for `hashicorp/helm`. */
  helm: versionConstraint.optional(),
  /** A version or constraint for `hashicorp/kubernetes`. */
  kubernetes: versionConstraint.optional(),
});

export const FIRST_WAVE = 1;

export function knownAtSynth<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.refine((value) => !hasToken(value), {
    error: NEEDED_AT_SYNTH,
    params: { fix: "Write the value itself." },
  });
}

/** The keys of a cluster that say how it is deployed. */
export const deploymentShape = {
  /** Where this cluster's stacks keep their state, in place of the fleet's `backend`. */
  backend: knownAtSynth(backendSchema).optional(),
  /** Provider versions for this cluster, each in place of the fleet's. */
  providerVersions: knownAtSynth(providerVersions).optional(),
  /** Whether the `production/…` rules apply, which refuse settings that are fine only for a trial. @default false */
  production: z.boolean().default(false),
  /** The cluster's turn in a roll-out, for `--wave`. Lower waves are deployed first. @default 1 */
  wave: knownAtSynth(wholeNumber(0)).default(FIRST_WAVE),
};

/** The keys of a fleet file that hold for all of its clusters. */
export const fleetSettingsSchema = z.strictObject({
  /** The file format's version. */
  version: z.literal(FORMAT_VERSION),
  /** More files with `profiles`, `clusters` and `variables`, as patterns from this file's folder. `!PATTERN` takes files out again. */
  include: z.array(someText).optional(),
  /** The project's own rules: modules, from this file's folder, whose default export is a list of `defineRule({…})`. */
  rules: z.array(someText).optional(),
  /** Where Terraform keeps state. Without it, state is in local files beside the output folder. */
  backend: backendSchema.optional(),
  /** Provider versions to use instead of the pinned ones. @default {} */
  providerVersions: providerVersions.default({}),
  /** Private copies of the module, charts and images. @default {} */
  mirrors: mirrorsSchema.default({}),
  /** How clusters are meant to differ, for `keelson parity`. */
  parity: paritySchema.optional(),
  /** Terraform variables. Write `{ $variable: NAME }` in a cluster where the value belongs. @default {} */
  variables: z.record(variableName, variable).default({}),
});
export type FleetSettings = z.output<typeof fleetSettingsSchema>;

/** The fleet's settings as one cluster has them. */
export function settingsFor(
  fleet: FleetSettings,
  own: Partial<z.output<z.ZodObject<typeof deploymentShape>>>,
): FleetSettings {
  return {
    ...fleet,
    backend: own.backend ?? fleet.backend,
    providerVersions: { ...fleet.providerVersions, ...own.providerVersions },
  };
}
