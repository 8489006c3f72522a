import type { StatusReport } from "../workflows/schema";
import type { Rule } from "../../core";

export const tokenInClear: Rule<StatusReport> = {
  name: "cluster-api/token-in-clear",
  severity: "warning",
  summary: "A report's token travels without TLS.",
  *check({ url, grpc, tokenSecret }) {
    if (tokenSecret === undefined || !(url?.startsWith("http://") || grpc?.plaintext)) return;
    yield {
      path: ["tokenSecret"],
      message: "The token is sent without TLS, so anything on the way can read it.",
      fix: "Use TLS, or waive this if the network between the pods is encrypted.",
    };
  },
};
