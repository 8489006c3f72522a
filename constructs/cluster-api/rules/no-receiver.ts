import type { ClusterApiSpec } from "../template";
import type { Rule } from "../../core";

export const noReceiver: Rule<ClusterApiSpec> = {
  name: "cluster-api/no-receiver",
  severity: "error",
  summary: "A status report names no receiver.",
  *check({ statusReport }) {
    if (statusReport === undefined || statusReport.url !== undefined || statusReport.grpc !== undefined) return;
    yield {
      path: ["statusReport"],
      message: "No report would be sent.",
      fix: 'Set "url" or "grpc", or remove "statusReport".',
    };
  },
};
