import type { Rule } from "../../../core";
import type { NewClusterSpec } from "../schema";

export const openEndpoint: Rule<NewClusterSpec> = {
  name: "production/open-endpoint",
  severity: "error",
  summary: "The API server's public address is open to the whole internet.",
  *check(spec) {
    if (!spec.endpoint.public || spec.endpoint.allowedCidrs?.every((range) => !range.endsWith("/0"))) return;
    yield {
      path: ["endpoint"],
      message: "Any address on the internet can reach the API server.",
      fix: 'Set "endpoint.allowedCidrs", or "endpoint.public: false".',
    };
  },
};
