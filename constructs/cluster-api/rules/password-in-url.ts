import { isToken, type Rule } from "../../core";
import type { StatusReport } from "../workflows/schema";

export const passwordInUrl: Rule<StatusReport> = {
  name: "cluster-api/password-in-url",
  severity: "error",
  summary: "A report's address holds a password, which would stand in the synthesized JSON.",
  *check({ url = "" }) {
    if (isToken(url) || !/^https?:\/\/[^/?#@]*@/.test(url)) return;
    yield {
      path: ["url"],
      message: "This address holds credentials, which would stand in the synthesized JSON and in a ConfigMap.",
      fix: 'Take them out, and name a Secret with a bearer token in "tokenSecret".',
    };
  },
};
