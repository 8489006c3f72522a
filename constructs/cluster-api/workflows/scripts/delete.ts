// The scripts of the delete workflow.
import { CLUSTER_LABEL, TEMPLATE_LABEL, CHART_RELEASE_PREFIX } from "../../names";
import { AWAIT, CLUSTER, PRELUDE, sh, WORKLOAD, CHECKS } from "./shell";

export const CHECK_DELETE = sh`
${PRELUDE}
${CLUSTER}
${CHECKS}
check_name
case $FORCE in true | false) ;; *) fail 'The parameter force must be "true" or "false".' ;; esac
check_apis
find_cluster
if ! $exists; then
  [ -z "$elsewhere" ] || fail "The cluster $NAME is in the namespace $elsewhere, not in $NAMESPACE."
  echo "There is no cluster $NAME. Only what it may have left will be removed."
fi
`;

/** The cloud controller manager holds each Service until its load balancer is gone, and must still run to do so. */
export const REMOVE_LOAD_BALANCERS = sh`
${PRELUDE}
${AWAIT}
${CLUSTER}
${WORKLOAD}
none_left() {
  state="The cluster did not answer. To delete it all the same, submit this again with force=true."
  services=$(workload get services --all-namespaces \
    --output 'jsonpath={range .items[?(@.spec.type=="LoadBalancer")]}{.metadata.namespace}/{.metadata.name} {end}') || return 1
  [ -n "$services" ] || return 0
  for service in $services; do
    workload delete service "\${service#*/}" --namespace "\${service%/*}" --wait=false --ignore-not-found || true
  done
  state="These Services still have a load balancer: $services"
  return 1
}

if [ "$FORCE" = true ]; then
  echo "Leaving the load balancers to the AWS provider's garbage collection."
  exit 0
fi
phase=$(must cluster '{.metadata.deletionTimestamp}|{.status.conditions[?(@.type=="ControlPlaneInitialized")].status}')
if [ "$phase" != "|True" ]; then
  echo "There is no running control plane to ask for load balancers."
  exit 0
fi
[ -s "$WORKLOAD_KUBECONFIG" ] ||
  fail "The Secret $NAME-kubeconfig is missing. To delete the cluster all the same, submit this again with force=true."
await "the load balancers to go" none_left
`;

/** Only the Cluster is deleted: its controller removes the machines before the network, in the order that works. */
export const DELETE_CLUSTER = sh`
${PRELUDE}
${AWAIT}
${CLUSTER}
gone() {
  state="The management cluster did not answer."
  found=$(cluster '{.metadata.name} {.status.conditions[?(@.type=="Deleting")].message}') || return 1
  state="It is still there. \${found#* }"
  [ -z "$found" ]
}

must kubectl delete clusters.v1beta2.cluster.x-k8s.io "$NAME" --namespace "$NAMESPACE" --wait=false --ignore-not-found
await "the cluster to go" gone
# What a failed run made and the Cluster never came to own.
must kubectl delete "$PARTS" --namespace "$NAMESPACE" --selector "${CLUSTER_LABEL}=$NAME,${TEMPLATE_LABEL}" --wait=false
`;

export const UNINSTALL_CLUSTER_CHART = sh`
${PRELUDE}
# A name that is too long for a release was not made by the chart.
[ "\${#NAME}" -le "$LONGEST_NAME" ] || exit 0
must helm uninstall "${CHART_RELEASE_PREFIX}$NAME" --namespace "$NAMESPACE" --ignore-not-found
`;
