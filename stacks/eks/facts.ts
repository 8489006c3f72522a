// What `$cluster` can name on EKS.
import type { IEksCluster } from "../../constructs/aws/eks/cluster-ref";
import { partitionOf } from "../../constructs/aws/partition";
import { known } from "../../constructs/core/tokens";
import { mapValues } from "../../constructs/core/maps";
import type { ClusterKind } from "../fleet/cluster-kind";
import type { FactSources } from "../fleet/forms.construct";

const LOOKED_UP: Record<string, (cluster: IEksCluster) => string> = {
  accountId: (cluster) => cluster.accountId,
  partition: (cluster) => cluster.partition,
  arn: (cluster) => cluster.arn,
  endpoint: (cluster) => cluster.endpoint,
  certificateAuthority: (cluster) => cluster.certificateAuthority,
  vpcId: (cluster) => cluster.vpcId,
  securityGroupId: (cluster) => cluster.securityGroupId,
  oidcProviderArn: (cluster) => cluster.oidcProvider().arn,
  oidcIssuer: (cluster) => cluster.oidcProvider().issuer,
};

export const clusterFacts: ClusterKind<unknown>["facts"] = (setting) => {
  const [region, kubernetesVersion] = [setting("region"), setting("kubernetesVersion")];
  return {
    ...mapValues(LOOKED_UP, () => undefined),
    region,
    accountId: setting("accountId") ?? known(setting("assumeRole"))?.split(":")[4],
    partition: region && known(region) && partitionOf(region),
    ...(kubernetesVersion && { kubernetesVersion }),
  };
};

export function factSources(cluster: IEksCluster): FactSources {
  return mapValues(LOOKED_UP, (read) => () => read(cluster));
}
