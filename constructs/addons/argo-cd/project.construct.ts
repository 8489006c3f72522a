import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { TerraformLocal, TerraformStack, TerraformVariable, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import * as z from "zod";
import { formatProblem, hasToken, known, mapAt, mapText, shorten, someText } from "../../core";
import type { KubernetesObject } from "../../kubernetes/fields";
import { OBJECTS_CHART } from "../../kubernetes/helm/chart";
import { installation } from "../../kubernetes/helm/installation.construct";
import { RELEASE_NAME_LIMIT } from "../../kubernetes/helm/schema";
import { InstalledComponent } from "../../kubernetes/installed.construct";
import { mirrored } from "../../kubernetes/mirrors";
import { mirrorsOf } from "../../kubernetes/mirrors.construct";
import { CheckedScope, type ComponentProps } from "../../terraform/component.construct";
import { forget } from "../../terraform/lifecycle.construct";
import { referencesIn } from "../../terraform/read/template";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { encode, resolved } from "../../terraform/text.construct";
import type { Transform } from "../../terraform/transform";
import { unknownInFiles } from "../rules/unknown-in-files";
import { argoCdNamespace, argoCdSchema } from "../settings";
import { projectObject, sensitiveInApplication, type Project } from "./objects";

const FOLDER = "argo-cd";

interface Parcel extends Pick<ReleaseConfig, "dependsOn" | "lifecycle"> {
  /** The name of the release or the file. */
  readonly name: string;
  /** What follows the construct's name in the release's address. */
  readonly part?: string;
  readonly objects: readonly KubernetesObject[];
  /** What the objects hold as encoded text. */
  readonly encoded?: unknown;
  readonly timeout?: string;
}

/** A construct that hands objects to Argo CD: through a release in its namespace, or as a file to keep in git. */
export abstract class ArgoObjects extends InstalledComponent {
  /** The `helm_release` resource. Absent when the objects are written as files. */
  release?: Release;

  protected deliver({ namespace, output }: Project, parcel: Parcel, transform?: Transform<ReleaseConfig>): void {
    const { name, part, objects, encoded, timeout = "10m", ...meta } = parcel;
    const parts = part ? [part] : [];
    if (output === "files") {
      this.write(name, objects);
      // Git takes over objects that an earlier apply made.
      forget(this, `helm_release.${this.address(parts)}`);
      return;
    }
    if (!this.node.scopes.some((scope) => scope instanceof CheckedScope))
      this.node.addValidation({ validate: () => this.exposedSecrets([objects, encoded]) });
    const config = {
      ...installation(this, { name, namespace, timeout, createNamespace: false, wait: true, adopt: false }),
      chart: addStackFiles(this, OBJECTS_CHART.name, OBJECTS_CHART.files),
      values: [this.helmValues([...parts, "values"], { objects })],
      ...meta,
    };
    this.release = this.add(Release, parts, config, transform);
  }

  private exposedSecrets(written: unknown): string[] {
    const all = TerraformStack.of(this).node.findAll();
    const locals = all.filter((one) => one instanceof TerraformLocal);
    const used = new Set<string>();
    const follow = (value: unknown): unknown =>
      mapText(resolved(this, value), (text) => {
        for (const address of referencesIn(text)) used.add(address);
        return text;
      });
    follow(encode(written));
    for (const address of used) {
      const local = locals.find(({ friendlyUniqueId }) => address === `local.${friendlyUniqueId}`);
      // Of a map, another part may be the secret one.
      follow(Object.values(mapAt(local?.toTerraform(), "locals")).filter((value) => typeof value === "string"));
    }
    const { rule, issue } = sensitiveInApplication;
    return all
      .filter((one) => one instanceof TerraformVariable)
      .filter(({ sensitive, friendlyUniqueId }) => sensitive && used.has(`var.${friendlyUniqueId}`))
      .map(({ friendlyUniqueId }) => formatProblem({ rule, severity: "error", path: [], ...issue(friendlyUniqueId) }));
  }

  private write(name: string, objects: readonly KubernetesObject[]): void {
    if (hasToken(objects)) {
      this.refuse([
        {
          rule: unknownInFiles.name,
          severity: "error",
          path: [],
          message: "Something in these objects is known only to Terraform, so they cannot be written to a file.",
          fix: 'Replace each token with its value, or use the output "cluster".',
        },
      ]);
    }
    const { stringify } = require("yaml") as typeof import("yaml");
    // Kubernetes reads YAML 1.1, in which a bare "on" or "no" is not text.
    const documents = objects.map((object) =>
      stringify(object, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 }),
    );
    addStackFiles(this, FOLDER, { [`${name}.yaml`]: documents.join("---\n") });
  }
}

const projectSchema = z.strictObject({
  ...argoCdSchema.shape,
  /** The chart repositories that its Applications may use, before mirrors. @default ["*"] */
  repositories: z.array(someText).default(["*"]),
});

export type ArgoCdProjectProps = z.input<typeof projectSchema> & ComponentProps<{ release: ReleaseConfig }>;

/** An AppProject in an Argo CD that is running. Give it to an add-on as `argoCd` to have Argo CD deliver that add-on. */
export class ArgoCdProject extends ArgoObjects {
  /** The settings that its Applications follow. */
  readonly spec: Project;

  constructor(scope: Construct, id: string, props: ArgoCdProjectProps = {}) {
    super(scope, id, props);
    const { repositories, ...spec } = this.settings(projectSchema, props);
    this.spec = { ...spec, namespace: argoCdNamespace({ argoCd: spec, addons: {} }) };
    const { charts } = mirrorsOf(this);
    const sources = repositories.map((repository) => mirrored(repository, charts));
    const name = shorten(`${known(spec.project) ?? "keelson"}-project`, RELEASE_NAME_LIMIT);
    this.deliver(this.spec, { name, objects: [projectObject(this.spec, sources)] }, props.transform?.release);
  }

  override get dependables(): ITerraformDependable[] {
    return this.release ? [this.release] : [...this.prerequisites];
  }
}
