import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";

export const hybridEndpoint: Rule<NewClusterSubject> = {
  name: "eks/hybrid-endpoint",
  severity: "warning",
  summary: "A cluster with hybrid nodes has both a public and a private endpoint, which can keep them from joining.",
  *check({ cluster: { remoteNetworks, endpoint } }) {
    if (remoteNetworks === undefined || !endpoint.public || !endpoint.private) return;
    yield {
      path: ["remoteNetworks"],
      message: "With both endpoints on, hybrid nodes resolve the API server to its public addresses, and may not join.",
      fix: 'Set "public" or "private" under "endpoint" to false.',
    };
  },
};
