import { resolve } from "node:path";
import { isMap, shortHash, type Finding, type Rule } from "../../../core";
import { isChartFolder, storedFiles } from "../chart";
import type { ManifestsSubject, ReleaseSubject } from ".";

/** What a Secret may hold. Helm keeps a release in one, as JSON that is gzipped and then in base64. */
const RECORD_LIMIT = 1024 * 1024;

export const recordTooLarge: Rule<ReleaseSubject | ManifestsSubject> = {
  name: "helm/record-too-large",
  severity: "error",
  summary: "A release or a group of manifests is past the 1 MiB that Helm can store.",
  check(subject) {
    if ("manifests" in subject) {
      const { objects } = subject.manifests;
      // The objects stand in the record twice: as the chart's values, and as what it rendered.
      const record = { config: objects, manifest: objects.map((one) => textOf(one, 2)).join("\n---\n") };
      return tooLarge(record, "Split the objects into several groups, or keep large data outside the cluster.");
    }
    const { release, folder } = subject;
    const files = isChartFolder(release.chart, folder) ? storedFiles(resolve(folder, release.chart)) : [];
    const record = { files: files.map((file) => file.toString("base64")), config: release.values };
    return tooLarge(record, "Move large values or files out of the release, or split the chart.");
  },
};

/** Clusters often share their largest release, and compressing it takes a while. */
const sizes = new Map<string, number>();

function tooLarge(record: object, fix: string): Finding[] {
  const json = textOf(record);
  if (Buffer.byteLength(json) < (RECORD_LIMIT * 3) / 4) return [];
  const { gzipSync } = require("node:zlib") as typeof import("node:zlib");
  const key = `${json.length} ${shortHash(json)}`;
  const size = sizes.get(key) ?? (gzipSync(json).length * 4) / 3;
  sizes.set(key, size);
  if (size <= RECORD_LIMIT) return [];
  const message = `Helm's record of this release would take about ${Math.ceil(size / 1024)} KiB, and Kubernetes refuses a Secret over 1024 KiB.`;
  return [{ path: [], message, fix }];
}

/** A token that is an object counts for nothing, and may lead in a circle. */
function textOf(value: object, indent?: number): string {
  const plain = (_: string, item: unknown): unknown =>
    typeof item !== "object" || Array.isArray(item) || isMap(item) ? item : null;
  return JSON.stringify(value, plain, indent);
}
