import type { Problem } from "../../../core/problem";
import { runRules, type Rule } from "../../../core/rule";
import { adoptWithAtomic } from "./adopt-with-atomic";
import { chartNotFound } from "./chart-not-found";
import { crdBesideItsObjects } from "./crd-beside-its-objects";
import { duplicateObject } from "./duplicate-object";
import { invalidName } from "./invalid-name";
import { literalSecret } from "./literal-secret";
import type { ManifestsSubject, ReleaseSubject } from "./subject";
import { unpinnedChart } from "./unpinned-chart";

export const releaseRules: Rule<ReleaseSubject>[] = [invalidName, chartNotFound, unpinnedChart, adoptWithAtomic];
export const manifestsRules: Rule<ManifestsSubject>[] = [
  invalidName,
  duplicateObject,
  crdBesideItsObjects,
  literalSecret,
];

export function checkRelease(subject: ReleaseSubject): Problem[] {
  return runRules(releaseRules, subject);
}

export function checkManifests(subject: ManifestsSubject): Problem[] {
  return runRules(manifestsRules, subject);
}
