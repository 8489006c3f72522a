import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import type { Precondition } from "cdktf";
import type { Construct } from "constructs";
import { Component } from "../../terraform/component.construct";
import { expression } from "../../terraform/text.construct";
import type { ChartWorkload } from "./chart";

interface AdoptionCheckProps {
  readonly addon: string;
  readonly releaseName: string;
  readonly namespace: string;
  readonly workloads: readonly ChartWorkload[];
  /** The last part of an image's name that no other workload may run. */
  readonly singleton?: string;
  /** Where else such a copy is usually found. */
  readonly usualNamespaces: readonly string[];
  /** A service account that must be there, and an annotation that it must have. */
  readonly serviceAccount?: { readonly name: string; readonly annotation?: string };
}

/**
 * Reads the cluster while planning. Helm would find a selector that it cannot change only after it has rewritten the
 * objects before it, and would not notice a copy under another name at all.
 */
export class AdoptionCheck extends Component {
  /** For the release that would take the objects over. */
  readonly preconditions: Precondition[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AdoptionCheckProps,
  ) {
    super(scope, id);
    if (props.workloads.length > 0) this.preconditions.push(this.nothingInTheWay());
    if (props.serviceAccount) this.preconditions.push(this.accountIsThere(props.serviceAccount));
  }

  private nothingInTheWay(): Precondition {
    const { addon, releaseName, namespace, workloads, singleton, usualNamespaces } = this.props;
    const kinds = [...new Set(workloads.map(({ kind }) => kind))];
    const selectors = Object.fromEntries(workloads.map(({ kind, name, selector }) => [`${kind}/${name}`, selector]));
    this.json("chart", { releaseName, namespace, selectors });
    const chart = `local.${this.address(["chart"])}`;

    const places = [...new Set([namespace, ...(singleton ? usualNamespaces : [])])];
    const lists = kinds.flatMap((kind) =>
      places.map((place, index) => this.list([kind.toLowerCase(), index > 0 ? place : ""], "apps/v1", kind, place)),
    );
    const blockers = `distinct(concat(${lists.map((objects) => blockersIn(objects, chart, singleton)).join(", ")}))`;
    return {
      condition: expression(`length(${blockers}) == 0`),
      errorMessage: [
        `Keelson cannot take over the ${addon} that is running: its selector, name or namespace is not the chart's, and none of them can be changed. Nothing has been touched. If Helm installed it, go on with that release by naming it and its namespace. Otherwise delete exactly this, keep its service account and the rest, and apply again with "adopt: true":`,
        expression(`join("\\n", ${blockers})`),
      ].join("\n"),
    };
  }

  private accountIsThere({ name, annotation }: NonNullable<AdoptionCheckProps["serviceAccount"]>): Precondition {
    const { addon, namespace } = this.props;
    const accounts = this.list(["account"], "v1", "ServiceAccount", namespace, `metadata.name=${name}`);
    const fits = annotation ? `try(one.metadata.annotations["${annotation}"], null) != null` : "true";
    return {
      condition: expression(`anytrue([for one in ${accounts} : ${fits}])`),
      errorMessage: `The service account ${namespace}/${name} is not there${annotation ? ` or lacks the annotation ${annotation}` : ""}, so ${addon} would not work. Correct its name, or remove "existing" to have it made.`,
    };
  }

  /** Terraform code for the objects of one kind in a namespace. */
  private list(part: string[], apiVersion: string, kind: string, namespace: string, fieldSelector?: string): string {
    const { friendlyUniqueId } = this.add(DataKubernetesResources, part, {
      apiVersion,
      kind,
      namespace,
      fieldSelector,
    });
    return `data.kubernetes_resources.${friendlyUniqueId}.objects`;
  }
}

/** Terraform code for the commands that delete what is in the way. */
function blockersIn(objects: string, chart: string, singleton?: string): string {
  const annotation = (key: string): string => `try(coalesce(one.metadata.annotations["${key}"]), "")`;
  const owners = `[${annotation("meta.helm.sh/release-name")}, split(":", ${annotation("argocd.argoproj.io/tracking-id")})[0]]`;
  const isHere = `one.metadata.namespace == ${chart}.namespace`;
  const isOurs = `(${isHere} && contains(${owners}, ${chart}.releaseName))`;

  const key = `format("%s/%s", one.kind, one.metadata.name)`;
  const isInChart = `(${isHere} && contains(keys(${chart}.selectors), ${key}))`;
  const selectorDiffers = `!try(jsonencode(one.spec.selector.matchLabels) == jsonencode(${chart}.selectors[${key}]), false) || try(length(one.spec.selector.matchExpressions), 0) > 0`;
  const isCopy = singleton
    ? `anytrue([for container in one.spec.template.spec.containers : can(regex("(^|/)${singleton}([:@]|$)", container.image))])`
    : "false";

  const command = `format("kubectl --namespace %s delete %s %s", one.metadata.namespace, lower(one.kind), one.metadata.name)`;
  return `[for one in ${objects} : ${command} if !${isOurs} && (${isInChart} ? (${selectorDiffers}) : ${isCopy})]`;
}
