import type { Rule } from "../../../constructs/core";
import type { FleetCluster } from "../../fleet/cluster-kind";
import { kubeconfigOnRemoteRunner } from "./kubeconfig-on-remote-runner";

export const kubernetesClusterRules: Rule<FleetCluster<{ readonly kubeconfig: string }>>[] = [kubeconfigOnRemoteRunner];
