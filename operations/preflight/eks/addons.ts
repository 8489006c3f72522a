// EKS's own add-ons, against what EKS publishes of each.
import Ajv, { type ErrorObject } from "ajv/dist/2019";
import { addonVersionsFor, type AddonVersions, type OfferedVersions } from "../../../constructs/aws/eks/upgrade";
import { isMap, quote, suggest, valueAt, type AnyMap, type Finding, type Path } from "../../../constructs/core";
import { hasUnknown } from "../../../constructs/terraform/read/unknown";
import { checkEach, type LiveRule } from "../checks";
import type { AwsAccount } from "./account";

interface Addon {
  readonly name: string;
  readonly path: Path;
  /** As the file gives it. */
  readonly version?: string;
  /** With what Keelson adds. */
  readonly configuration: unknown;
}

function addonsOf({ deployment, spec }: AwsAccount): Addon[] {
  if (!deployment.knows(["kubernetesVersion"], spec.kubernetesVersion)) return [];
  return deployment.planned("aws_eks_addon").flatMap(({ addon_name, configuration_values: configuration }) => {
    const path = ["eksAddons", String(addon_name)];
    const version = valueAt(spec, [...path, "version"]) as string | undefined;
    const isKnown = !hasUnknown(addon_name) && deployment.knows([...path, "version"], version);
    return isKnown ? [{ name: String(addon_name), path, version, configuration }] : [];
  });
}

async function versionsOf(aws: AwsAccount, addonName: string, kubernetesVersion: string): Promise<OfferedVersions> {
  const answer = await aws.ask<AddonVersions>("eks describe-addon-versions", { addonName, kubernetesVersion });
  return addonVersionsFor(answer, kubernetesVersion);
}

async function installedVersion(aws: AwsAccount, addonName: string): Promise<string | undefined> {
  if (aws.live === undefined) return undefined;
  type Answer = { addon: { addonVersion: string } };
  return (await aws.ask<Answer>("eks describe-addon", { clusterName: aws.name, addonName })).addon?.addonVersion;
}

const addonVersion: LiveRule<AwsAccount> = {
  name: "preflight/addon-version",
  about: "the EKS add-ons' versions",
  check: (aws) =>
    checkEach(addonsOf(aws), async function* ({ name, path, version }) {
      const { kubernetesVersion: inFile, region } = aws.spec;
      for (const kubernetes of new Set([inFile, aws.upgrade ?? inFile])) {
        const { all, usual } = await versionsOf(aws, name, kubernetes);
        const isPinned = version?.startsWith("v") === true;
        if (isPinned ? all.includes(version) : all.length > 0) continue;
        // An installed version is not installed again, so it passes even if EKS has withdrawn it.
        const installed = kubernetes === aws.live?.version ? await installedVersion(aws, name) : undefined;
        if (installed !== undefined && installed === (version ?? installed)) continue;
        yield usual === undefined
          ? {
              path,
              message: `EKS has no add-on ${quote(name)} for Kubernetes ${kubernetes} in ${region}.`,
              fix: `"aws eks describe-addon-versions --region ${region} --kubernetes-version ${kubernetes}" lists those that it has.`,
            }
          : {
              // `keelson upgrade` moves the pin along with the control plane.
              severity: kubernetes === inFile ? "error" : "warning",
              path: [...path, "version"],
              message: `EKS does not offer ${name} ${version} for Kubernetes ${kubernetes}.`,
              fix: `Its default for ${kubernetes} is ${quote(usual)}.`,
            };
      }
    }),
};

const addonConfiguration: LiveRule<AwsAccount> = {
  name: "preflight/addon-configuration",
  about: "the EKS add-ons' configuration",
  check: (aws) =>
    checkEach(addonsOf(aws), async function* ({ name, path, version, configuration }) {
      const { kubernetesVersion } = aws.spec;
      const at = [...path, "configuration"];
      const { all, usual, configured } = await versionsOf(aws, name, kubernetesVersion);
      if (configuration === undefined && !configured.includes(version?.startsWith("v") ? version : (usual ?? "")))
        return;
      aws.deployment.knows(at, valueAt(aws.spec, at));
      const stays = version === undefined && aws.live?.version === kubernetesVersion;
      const named = { latest: all[0], default: usual }[version ?? "default"] ?? all.find((one) => one === version);
      const addonVersion = (stays ? await installedVersion(aws, name) : undefined) ?? named;
      if (addonVersion === undefined) return;

      const input = { addonName: name, addonVersion };
      const answer = await aws.ask<{ configurationSchema: string }>("eks describe-addon-configuration", input);
      const values = isMap(configuration) ? configuration : {};
      const errors = violations(answer.configurationSchema, values);
      if (errors === undefined)
        aws.deployment.skip(
          at,
          `this configuration, since EKS gives no usable schema for ${addonVersion}`,
          "Compare it with the add-on's manual.",
        );
      for (const error of errors ?? []) {
        const { path: inside, message, fix } = described(error);
        yield { path: [...at, ...inside], message: `${name} ${addonVersion} ${message}`, fix };
      }
    }),
};

/** Nothing for a schema that cannot be compiled. */
function violations(schema: string | undefined, values: AnyMap): ErrorObject[] | undefined {
  // The schemas are of drafts 6, 7 and 2019-09, with keywords and formats of their own.
  const options = { strict: false, validateSchema: false, validateFormats: false, unicodeRegExp: false };
  try {
    const validate = new Ajv({ ...options, allErrors: true, verbose: true }).compile(
      JSON.parse(schema ?? "") as object,
    );
    validate(values);
    const errors = validate.errors ?? [];
    // Where one of several forms is allowed, each form's complaints would mislead.
    const choices = errors.filter(({ keyword }) => /^(anyOf|oneOf)$/.test(keyword));
    const isInChoice = (error: ErrorObject): boolean =>
      !choices.includes(error) &&
      choices.some(({ instancePath }) => `${error.instancePath}/`.startsWith(`${instancePath}/`));
    const isAboutKeys = ({ keyword }: ErrorObject): boolean => /^(additionalProperties|required)$/.test(keyword);
    return errors.filter((error) => !isInChoice(error) && (isAboutKeys(error) || !hasUnknown(error.data)));
  } catch {
    return undefined;
  }
}

/** No message quotes a value, which may be a secret. */
function described({ instancePath, keyword, params, message, parentSchema }: ErrorObject): Finding {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~")));
  if (keyword !== "additionalProperties") {
    const allowed = keyword === "enum" ? ` (${(params.allowedValues as unknown[]).map(quote).join(", ")})` : "";
    return {
      path,
      message: `refuses this: it ${message}${allowed}.`,
      fix: '"aws eks describe-addon-configuration" prints the schema.',
    };
  }
  const key = String(params.additionalProperty);
  const keys = Object.keys((parentSchema?.properties ?? {}) as AnyMap);
  return {
    path: [...path, key],
    message: `has no setting ${quote(key)} here, so EKS would refuse it.`,
    fix: suggest(key, keys),
  };
}

export const liveAddonRules = [addonVersion, addonConfiguration];
