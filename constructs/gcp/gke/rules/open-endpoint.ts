import type { Rule } from "../../../core";
import type { GkeSpec } from "../schema";

export const openGkeEndpoint: Rule<GkeSpec> = {
  name: "production/open-endpoint",
  severity: "error",
  summary: "The API server's public address is open to the whole internet.",
  *check(spec) {
    if (!spec.endpoint.public || spec.authorizedNetworks?.every((range) => !range.endsWith("/0"))) return;
    yield {
      path: ["authorizedNetworks"],
      message: "Any address on the internet can reach the API server.",
      fix: 'List the ranges that may, or set "endpoint.public: false".',
    };
  },
};
