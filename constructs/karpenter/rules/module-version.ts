import { constraintAdmits, isToken, PROVIDER_VERSIONS, quote, type Rule } from "../../core";
import { isAtLeast, KARPENTER_MODULE, oldestProviderFor } from "../versions";
import type { KarpenterSubject } from ".";

export const moduleVersion: Rule<KarpenterSubject> = {
  name: "karpenter/unusable-module",
  severity: "error",
  summary: "The module's version is too old for Keelson, or needs an aws provider that the constraint excludes.",
  *check({ karpenter: { moduleVersion: version }, awsProviderVersion: constraint }) {
    const path = ["moduleVersion"];
    if (isToken(version)) {
      yield {
        path,
        message: "Terraform takes no expression for a module's version.",
        fix: "Write the version itself.",
      };
      return;
    }
    if (!isAtLeast(version, KARPENTER_MODULE.oldest)) {
      yield {
        path,
        message: `Module ${version} has no inline policy, and a managed one is too small for most cluster names.`,
        fix: `Use ${KARPENTER_MODULE.oldest} to ${KARPENTER_MODULE.newest}, or remove the key for ${KARPENTER_MODULE.version}.`,
      };
      return;
    }
    const oldest = oldestProviderFor(version);
    if (
      constraint === undefined ? isAtLeast(PROVIDER_VERSIONS.aws, oldest) : constraintAdmits(constraint, `>=${oldest}`)
    )
      return;
    yield {
      path,
      message: `Module ${version} needs the aws provider ${oldest} or later, and the constraint is ${quote(constraint ?? PROVIDER_VERSIONS.aws)}, so "terraform init" would fail.`,
      fix: `Set "providerVersions.aws" to ${oldest} or later (in your own app, override the constraint and waive this rule), or use an older module.`,
    };
  },
};
