import type { Problem } from "../../../core/problem";
import { runRules, type Rule } from "../../../core/rule";
import { adoptWithAtomic } from "./adopt-with-atomic";
import { chartNotFound } from "./chart-not-found";
import { crdBesideItsObjects } from "./crd-beside-its-objects";
import { duplicateObject } from "./duplicate-object";
import { invalidName } from "./invalid-name";
import { literalSecret } from "./literal-secret";
import { recordTooLarge } from "./record-too-large";
import type { ManifestsSubject, ReleaseSubject } from "./subject";
import { uncopyableChart } from "./uncopyable-chart";
import { unpinnedChart } from "./unpinned-chart";
import { removedApi } from "./removed-api";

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
];

export function checkRelease(subject: ReleaseSubject): Problem[] {
  return runRules(releaseRules, subject);
}

export function checkManifests(subject: ManifestsSubject): Problem[] {
  return runRules(manifestsRules, subject);
}
