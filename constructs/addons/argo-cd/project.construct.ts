import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import * as z from "zod";
import { projectObject, type Project } from "./objects";
import { argoCdNamespace, argoCdSchema } from "../delivery";
import { shorten } from "../../core/names";
import { known } from "../../core/tokens";
import { someText } from "../../core/fields";
import { mirrored } from "../../kubernetes/mirrors";
import { RELEASE_NAME_LIMIT } from "../../kubernetes/helm/schema";
import type { ComponentProps } from "../../terraform/component.construct";
import { mirrorsOf } from "../../kubernetes/mirrors.construct";
import { ArgoObjects } from "./objects.construct";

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
