import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { Connection } from "../live/connect";
import { liveReleases } from "../live/helm";
import { titleOf, type KubernetesObject } from "../live/objects";
import type { Expected } from "./expected";
import type { Survey } from "./finding";

export function surveyOf(cluster: CheckedCluster, expected: Expected, { api, version }: Connection): Survey {
  const releasesIn = once((namespace: string) => liveReleases(api, namespace), String);

  const placed = async (object: KubernetesObject, home: string): Promise<KubernetesObject> => {
    const isNamespaced = (await api.resourceOf(object))?.namespaced;
    const namespace = isNamespaced ? object.metadata.namespace || home : undefined;
    return { ...object, metadata: { ...object.metadata, namespace } };
  };
  return {
    cluster,
    expected,
    api,
    version,
    release: async ({ name, namespace }) => (await releasesIn(namespace)).find((release) => release.name === name),
    objects: () =>
      Promise.all([
        ...expected.releases.flatMap(({ objects = [], namespace }) => objects.map((one) => placed(one, namespace))),
        ...expected.fromGit,
      ]),
    object: once(
      (wanted: KubernetesObject) => api.get(wanted, wanted.metadata),
      (wanted) => `${wanted.apiVersion} ${titleOf(wanted)}`,
    ),
  };
}

function once<Input, Output>(
  fetch: (input: Input) => Output,
  keyOf: (input: Input) => string,
): (input: Input) => Output {
  const fetched = new Map<string, Output>();
  return (input) => {
    const output = fetched.get(keyOf(input)) ?? fetch(input);
    fetched.set(keyOf(input), output);
    return output;
  };
}
