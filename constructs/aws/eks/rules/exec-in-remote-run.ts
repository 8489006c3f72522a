import type { Rule } from "../../../core";
import type { EksSubject } from "./subject";

export const execInRemoteRun: Rule<EksSubject> = {
  name: "eks/exec-in-remote-run",
  severity: "warning",
  summary: "The cluster is reached through the AWS CLI, which Terraform Cloud's runners lack.",
  *check({ resolved: { connection } }) {
    if (!connection?.isRemote || connection.auth !== "exec") return;
    yield {
      path: ["auth"],
      message: '"exec" runs the AWS CLI, which Terraform Cloud\'s own runners do not have.',
      fix: 'Use "token". With local execution, or agents that have the CLI, waive this rule.',
    };
  },
};
