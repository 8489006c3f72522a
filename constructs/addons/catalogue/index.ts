// One line for each add-on. Its name, its key in a fleet file and its place in the reference follow from its definition.
export { argoCd } from "./argo-cd";
export { argoWorkflows } from "./argo-workflows";
export { awsEbsCsiDriver } from "./aws-ebs-csi-driver";
export { awsLoadBalancerController } from "./aws-load-balancer-controller";
export { awsNodeTerminationHandler } from "./aws-node-termination-handler";
export { certManager } from "./cert-manager";
export { clusterAutoscaler } from "./cluster-autoscaler";
export { externalDns } from "./external-dns";
export { externalSecrets } from "./external-secrets";
export { ingressNginx } from "./ingress-nginx";
export { metricsServer } from "./metrics-server";
export { snapshotController } from "./snapshot-controller";
