import type { Rule } from "../../../core/rule";
import type { InstalledSubject } from "../../installable";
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
import type { ManifestsSubject, ReleaseSubject } from "./subject";
import { uncopyableChart } from "./uncopyable-chart";
import { unpinnedChart } from "./unpinned-chart";
import { unschedulable } from "./unschedulable";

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
