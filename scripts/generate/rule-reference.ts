import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UNUSED_WAIVER, type Rule } from "../../constructs/core/rule";
import { SCHEMA_RULES } from "../../constructs/core/parse";
import { DEPARTED_STACK } from "../../stacks/output/folder";
import { SHARED_NAME } from "../../constructs/core/names";
import { AMBIGUOUS_VALUE, TRAILING_ZERO } from "../../stacks/fleet/scalars";
import { FORM_REFUSALS } from "../../stacks/fleet/intrinsics";
import { code, page, table } from "./markdown";
import { ROOT } from "./types";

type Entry = Omit<Rule<never>, "check">;

/** Refusals that come before any rule can run, or from a construct as it is built. */
const REFUSALS: Record<string, string> = {
  ...SCHEMA_RULES,
  "file/unreadable": "The file is missing, or cannot be opened.",
  "file/unwritable": "The output cannot be written.",
  "file/disk-full": "There is no room to write.",
  "file/foreign-output": "Synth would overwrite a `manifest.json` or a stack's files that Keelson did not write.",
  "file/output-busy": "Another synth has held the output folder for too long.",
  "file/outside-repository":
    "An included file, a rule, a values file, a manifest, a chart or a module lies outside the git repository, or links there.",
  "file/encoding": "The file is neither UTF-8 nor UTF-16.",
  "file/empty-values": "A warning: a values file has no content at all, as after a failed download.",
  "file/encrypted": "A values file or a manifest is encrypted with SOPS.",
  "file/kustomization": "A Kustomization among a group's `files` does more than list the files of its folder.",
  "file/syntax": "The file is not valid YAML, JSON or Terraform.",
  "file/duplicate-key": "A map has one key twice.",
  "file/forbidden-key": "A key is `__proto__`.",
  "file/too-large": "The file is past one of [the limits](../fleet-file.md#limits).",
  "file/several-documents": "A fleet file holds more than one YAML document.",
  "file/not-a-fleet": "The file is empty, or holds no map.",
  "file/newer-format": "The file's `version` is newer than this Keelson reads.",
  "fleet/unknown-cluster": "A command names a cluster that the file lacks.",
  "fleet/cannot-retire":
    "A retired cluster's stack holds something that Keelson cannot remove, such as a resource with `prevent_destroy`.",
  "include/no-match": "A pattern of `include` matches no file.",
  "include/defined-twice": "Two files define one cluster, profile, variable or Terraform block.",
  "rules/unloadable": "A module under `rules` cannot be compiled, or throws while it is loaded.",
  "rules/invalid": "A module under `rules` exports no list of rules, or two rules have one name.",
  "rules/failed": "A rule of your own throws, or gives something that is no finding.",
  "profile/unknown": "`extends` names a profile that the file lacks.",
  "profile/cycle": "Profiles extend each other in a circle.",
  ...FORM_REFUSALS,
  "transform/no-such-resource": "A key of `transform` names one resource, and the cluster has none of that name.",
  "terraform/address-taken": "A block under `terraform` has the address of one of Keelson's.",
  "terraform/local-path": "A `.tf` file reads a local file or calls a local module, which is not copied with it.",
  "terraform/unknown-reference": "An expression refers to something that its stack lacks.",
  "imports/no-such-resource": "A warning of `check`: an address under `imports` is not in its stack.",
  "helm/control-character":
    "Chart values or a manifest hold a character from U+007F to U+009F that the Helm provider fails on.",
  "queue/two-consumers": "One queue construct is given to two consumers.",
  "keelson/duplicate-address": "Two constructs of one kind in one stack have the same ID.",
  "keelson/foreign-provider": "A construct is given a provider of another stack.",
  "keelson/no-such-construct": "`constructOf` finds no such construct in the stack, or several.",
  "keelson/cross-stack-reference": "Another stack refers to a value in one of a fleet's stacks.",
  "keelson/invalid-stack": "A stack fails one of its validations, which see what only the built stack shows.",
  "keelson/existing-role": "A program reads the `role` of a construct that was given an existing role.",
  "init/has-cdktf": "`keelson init --cdktn` finds a project that depends on cdktf.",
  "upgrade/no-way": "`keelson upgrade` names a version that the cluster is past, or the file states no version.",
  "upgrade/no-addon-version": "An add-on has no version for the Kubernetes version that `keelson upgrade` names.",
  "upgrade/unknown-pin": "`keelson upgrade --write` could not look up the new value of a pinned image or add-on.",
  "upgrade/cannot-write": "`keelson upgrade --write` cannot make its edit without changing something else.",
  "pull/failed": "Helm could not download a chart.",
  "pull/no-program": "`keelson pull` finds no `helm` on the PATH.",
  "bootstrap/no-cloud-backend": "`synth --bootstrap` finds no cluster with the `cloud` backend.",
  "bootstrap/no-cluster-access":
    "A warning of `synth --bootstrap`: without the key `bootstrap`, a cluster's own stacks are not set up for its roles.",
  "bootstrap/unknown-type":
    "A warning of `synth --bootstrap`: the roles are granted nothing for a type or module of your own.",
  "bootstrap/unknown-project":
    "A warning of `synth --bootstrap`: a variable names something that may be in another Google project.",
  "bootstrap/policy-too-large": "The apply role's policy names more resources than IAM has room for.",
  "keelson/damaged-install": "An installed package is incomplete.",
  "keelson/missing-binding": "A provider's binding is not installed.",
  "keelson/old-binding": "A provider's binding is older than its last release, and could drop settings.",
};

/** Every rule in an array named `…Rules` that a `rules/index.ts` exports. */
function rules(): Entry[] {
  const listed = ["constructs", "stacks"]
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((file) => join(ROOT, top, String(file))))
    .filter((file) => /[/\\]rules[/\\]index\.ts$/.test(file))
    .flatMap((index) => Object.entries(require(index) as Record<string, Entry[]>))
    .flatMap(([name, value]) => (name.endsWith("Rules") ? value : []));
  const all = [...listed, UNUSED_WAIVER, DEPARTED_STACK, SHARED_NAME, AMBIGUOUS_VALUE, TRAILING_ZERO];
  return [...new Map(all.map((rule) => [rule.name, rule])).values()].sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export function ruleNames(): string[] {
  return [...rules().map(({ name }) => name), ...Object.keys(REFUSALS)];
}

export function rulesPage(): string {
  const all = rules();
  const areaOf = ({ name }: Entry): string => name.split("/")[0] ?? "";
  const sections = [...new Set(all.map(areaOf))].flatMap((area) => [
    `## ${area}`,
    table(
      ["Rule", "Severity", "Finds"],
      all.filter((rule) => areaOf(rule) === area).map(({ name, severity, summary }) => [code(name), severity, summary]),
    ),
  ]);
  return page(
    "Rule reference",
    `There are ${all.length} rules. An error stops synth; a warning does so only with \`--strict\`. A rule on a cluster's settings can be [waived](../fleet-file.md#waiving-a-rule) for one path.`,
    ...sections,
    "## Refusals that cannot be waived",
    table(
      ["Name", "Cause"],
      Object.entries(REFUSALS).map(([name, summary]) => [code(name), summary]),
    ),
  );
}
