import type { Rule } from "../../../core";
import type { InstalledSubject } from "../../installable";
import type { HelmReleaseSpec, ManifestsSpec } from "../schema";
import { adoptWithAtomic } from "./adopt-with-atomic";
import { chartNotFound } from "./chart-not-found";
import { crdBesideItsObjects } from "./crd-beside-its-objects";
import { duplicateObject } from "./duplicate-object";
import { invalidName } from "./invalid-name";
import { literalSecret } from "./literal-secret";
import { notText } from "./not-text";
import { podsMayNotRun } from "./pods-may-not-run";
import { recordTooLarge } from "./record-too-large";
import { removedApi } from "./removed-api";
import { uncopyableChart } from "./uncopyable-chart";
import { unpinnedChart } from "./unpinned-chart";
import { unschedulable } from "./unschedulable";

export interface ReleaseSubject {
  /** The key or construct ID, which names the release unless `name` does. */
  readonly id: string;
  readonly release: HelmReleaseSpec;
  /** The folder that a local chart's path starts from. */
  readonly folder: string;
}

export interface ManifestsSubject {
  readonly id: string;
  readonly manifests: ManifestsSpec;
  /** The least that the cluster runs, where that is known. */
  readonly kubernetesVersion?: string;
}

export const releaseRules: Rule<ReleaseSubject>[] = [
  invalidName,
  chartNotFound,
  uncopyableChart,
  unpinnedChart,
  adoptWithAtomic,
  recordTooLarge,
];
export const manifestsRules: Rule<ManifestsSubject>[] = [
  invalidName,
  duplicateObject,
  crdBesideItsObjects,
  literalSecret,
  removedApi,
  recordTooLarge,
  notText,
];

export const helmPodRules: Rule<InstalledSubject>[] = [podsMayNotRun, unschedulable];
