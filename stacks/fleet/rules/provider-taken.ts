import { mapAt } from "../../../constructs/core/differences";
import type { Rule } from "../../../constructs/core/rule";
import { addressTaken } from "../terraform";
import type { ClusterSubject } from "./subject";

const CLOUD_PROVIDERS: Readonly<Record<string, string>> = { eks: "aws", gke: "google" };

/** Synth finds the other blocks that both the file and Keelson write. */
export const providerTaken: Rule<ClusterSubject> = {
  name: "terraform/address-taken",
  severity: "error",
  summary: "A block under `terraform` has the address of one of Keelson's.",
  *check({ spec: { kind, terraform } }) {
    for (const [role, blocks] of Object.entries(terraform ?? {})) {
      for (const name of [CLOUD_PROVIDERS[kind] ?? [], role === "addons" ? ["helm", "kubernetes"] : []].flat()) {
        if (name in mapAt(blocks, "terraform", "required_providers"))
          yield addressTaken(
            role,
            ["terraform", "required_providers", name],
            `the requirement for the provider ${name}`,
          );
        if ([blocks?.provider?.[name] ?? []].flat().some(({ alias }) => alias === undefined))
          yield addressTaken(role, ["provider", name], `the provider ${name}`);
      }
    }
  },
};
