import type { Rule } from "../../../../core";
import { Inventory } from "../../../../kubernetes/objects/inventory";
import type { NewNetworkSpec } from "../../../vpc/schema";
import type { NewClusterSpec } from "../../schema";
import { noLoadBalancer } from "./no-load-balancer";
import { notOnFargate } from "./not-on-fargate";
import { unservedIngress } from "./unserved-ingress";

/** The objects on an EKS cluster that Keelson makes. Paths are relative to the cluster. */
export interface EksObjectsSubject {
  readonly inventory: Inventory;
  readonly cluster: NewClusterSpec;
  readonly vpc?: NewNetworkSpec;
}

export const eksObjectRules: Rule<EksObjectsSubject>[] = [noLoadBalancer, unservedIngress, notOnFargate];
