import type { StatusReport } from "../workflows/schema";
import type { Rule } from "../../core";

export const reportTarget: Rule<StatusReport> = {
  name: "cluster-api/report-target",
  severity: "error",
  summary: "A status report has two receivers, or no field to send.",
  *check({ url, grpc, fields }) {
    if (url !== undefined && grpc !== undefined) {
      yield {
        path: ["grpc"],
        message: "A report goes to one receiver, and this names two.",
        fix: 'Keep either "url" or "grpc".',
      };
    }
    if (fields !== undefined && Object.keys(fields).length === 0) {
      yield { path: ["fields"], message: "Every report would be empty.", fix: 'Name some fields, or remove "fields".' };
    }
  },
};
