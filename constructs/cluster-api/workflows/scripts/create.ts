// The scripts of the create workflow.
import { AWAIT, CLUSTER, FILL, PRELUDE, sh, WORKLOAD, CHECKS } from "./shell";
import {
  DECLARED_LABEL,
  DELETE_WORKFLOW,
  CHART_RELEASE_PREFIX,
  CLUSTER_LABEL,
  MACHINE_POOL_LABEL,
  machinePoolName,
} from "../../names";

/** Runs a command that sends the cluster's objects, and names the cause of the webhooks' more obscure refusals. */
const SEND = sh`
send() {
  if "$@" 2>"$TMPDIR/errors"; then
    cat "$TMPDIR/errors" >&2
    return 0
  fi
  errors=$(cat "$TMPDIR/errors")
  case $errors in
    # With the feature off, the AWS provider answers for its other kinds, and does not serve this one's webhook.
    *'.awsmachinepool.infrastructure'*'could not find the requested resource'* | *'only if the MachinePool feature flag'*)
      cause='The MachinePool feature is off. Install the providers with EXP_MACHINE_POOL=true, or set MachinePool=true in the --feature-gates of their controllers.' ;;
    *'AWSMachineTemplate.Spec is immutable'*)
      cause='Cluster API cannot edit the machines of this control plane. Undo the change, or run ${DELETE_WORKFLOW} and submit this again.' ;;
    *) cause= ;;
  esac
  fail "\${cause:+$cause }$(tail -n 5 "$TMPDIR/errors")"
}
`;

const APPLY = sh`
${SEND}
${FILL}
apply() {
  fill "$CONFIG/objects.json" >"$TMPDIR/objects.json"
  send kubectl apply --namespace "$NAMESPACE" --server-side --field-manager keelson --force-conflicts --validate=strict \
    --filename "$TMPDIR/objects.json" "$@"
}
`;

export const CHECK_CREATE = sh`
${PRELUDE}
${APPLY}
${CLUSTER}
${CHECKS}
# A renamed cluster looks like a new one, beside a declared one that nothing declares any longer.
check_none_was_left() {
  case " $DECLARED " in *" $NAME "*) ;; *) return 0 ;; esac
  made=$(must kubectl get clusters.v1beta2.cluster.x-k8s.io --namespace "$NAMESPACE" --selector ${DECLARED_LABEL}=true \
    --output 'jsonpath={.items[*].metadata.name}')
  for other in $made; do
    case " $DECLARED " in *" $other "*) continue ;; esac
    fail "The cluster $other still exists but is no longer declared, so $NAME may be a second copy of it." \
      "Declare $other again, run ${DELETE_WORKFLOW} for it, or keep it by removing its label ${DECLARED_LABEL}. Then submit this again."
  done
}

check_name
check_apis
find_cluster
[ -z "$elsewhere" ] ||
  fail "A cluster named $NAME exists in the namespace $elsewhere. Making it here too would build a second VPC."

if $exists; then
  [ "$template" = "$TEMPLATE" ] || fail "The cluster $NAME was made from the template $template, not from $TEMPLATE."
  deleted=$(must cluster '{.metadata.deletionTimestamp}')
  [ -z "$deleted" ] || fail "The cluster $NAME is being deleted. Wait until it is gone."
  # kubectl goes on after a refusal, so the pools would take a version or an AMI that the control plane may not.
  # The chart names its objects otherwise, so these would say nothing about an edit of those.
  [ "$USES_CHART" = true ] || apply --dry-run=server
  echo "Continuing with $NAME."
else
  check_none_was_left
  # The providers' webhooks answer this, so it also shows that they run and that machine pools are switched on.
  apply --dry-run=server
fi
`;

export const APPLY_OBJECTS = sh`
${PRELUDE}
${APPLY}
apply
`;

const HOLDS = sh`
holds() {
  condition=".status.conditions[?(@.type==\"$1\")]"
  # These two name the cause, such as a missing AMI. The awaited condition only says that it is not yet true.
  network='.status.conditions[?(@.type=="InfrastructureReady")].message'
  machines='.status.conditions[?(@.type=="ControlPlaneMachinesReady")].message'
  if ! found=$(cluster "{.metadata.name}|{.metadata.deletionTimestamp}|{$condition.status}|{$network} {$machines} {$condition.message}"); then
    state="The management cluster did not answer."
    return 1
  fi
  case $found in
    "$NAME||True|"*) return 0 ;;
    "$NAME||"*) state="$1 is not true. \${found#*|*|*|}" ;;
    *) fail "The cluster $NAME was deleted." ;;
  esac
  return 1
}
`;

/**
 * A rollout waits for every control plane Machine to be healthy, so a first Machine that never booted would keep a
 * corrected template from taking effect. Once it is deleted, Cluster API initializes the control plane anew.
 */
export const WAIT_FOR_CONTROL_PLANE = sh`
${PRELUDE}
${AWAIT}
${CLUSTER}
${WORKLOAD}
${HOLDS}
replace_dead_machine() {
  machines=$(kubectl get machines.v1beta2.cluster.x-k8s.io --namespace "$NAMESPACE" \
    --selector "${CLUSTER_LABEL}=$NAME,cluster.x-k8s.io/control-plane" \
    --output 'jsonpath={range .items[*]}{.metadata.name}|{.metadata.deletionTimestamp}|{.status.nodeRef.name}|{.status.conditions[?(@.type=="UpToDate")].status} {end}') || return 0
  set -- $machines
  # Only a sole Machine that is out of date and never became a node.
  [ $# -eq 1 ] && [ "\${1#*|}" = "||False" ] || return 0
  # After a move or a restore, a running cluster has no status for a while. Its API still answers.
  if [ -s "$WORKLOAD_KUBECONFIG" ] && workload get --raw /version >/dev/null 2>&1; then return 0; fi
  echo "Replacing the Machine \${1%%|*}, which never started and was made from an earlier template."
  must kubectl delete machines.v1beta2.cluster.x-k8s.io "\${1%%|*}" --namespace "$NAMESPACE" --wait=false --ignore-not-found
}

initialized() {
  holds ControlPlaneInitialized && return 0
  case $found in "$NAME||False|"*) replace_dead_machine ;; esac
  return 1
}

await "the cluster's condition ControlPlaneInitialized" initialized
`;

export const WAIT_UNTIL_AVAILABLE = sh`
${PRELUDE}
${AWAIT}
${CLUSTER}
${HOLDS}
available() { holds Available; }

await "the cluster's condition Available" available
`;

/** A Cluster's `Available` leaves machine pools out, so the nodes themselves are counted. */
export const WAIT_FOR_NODES = sh`
${PRELUDE}
${AWAIT}
${WORKLOAD}
all_joined() {
  while read -r pool wanted labels; do
    if ! nodes=$(workload get nodes --selector "${MACHINE_POOL_LABEL}=$pool" \
      --output 'jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}'); then
      state="The new cluster did not answer."
      return 1
    fi
    ready=$(printf '%s\n' "$nodes" | grep -c '^True$' || true)
    [ "$ready" -lt "$wanted" ] || continue
    cause=$(kubectl get awsmachinepools.v1beta2.infrastructure.cluster.x-k8s.io "${machinePoolName("$pool", "$NAME")}" \
      --namespace "$NAMESPACE" --ignore-not-found --output 'jsonpath={.status.conditions[?(@.status=="False")].message}') || cause=
    state="The pool $pool has $ready of $wanted ready nodes. $cause"
    return 1
  done <"$CONFIG/pools"
}

await "the nodes" all_joined

# A kubelet sets labels only as it registers, and new labels replace no node. Add-ons may select them next.
while read -r pool wanted labels; do
  must workload label nodes --selector "${MACHINE_POOL_LABEL}=$pool" --overwrite -- $(printf '%s' "$labels" | tr , ' ')
done <"$CONFIG/pools"
`;

// Operators take over fields of what their chart made, as Calico's does with its IP pools. Helm 4 applies server-side,
// and without --force-conflicts would refuse every later run.
const INSTALL = sh`
${SEND}
install() {
  release=$1
  namespace=$2
  shift 2
  # A step that was cut off leaves its release pending, which blocks Helm. Rolling back to the same revision frees it.
  if status=$(helm status "$release" --namespace "$namespace" 2>/dev/null) && printf '%s\n' "$status" | grep -q '^STATUS: pending-'; then
    revision=$(printf '%s\n' "$status" | sed -n 's/^REVISION: //p')
    must helm rollback "$release" "$revision" --namespace "$namespace" --no-hooks --history-max 0 \
      --server-side true --force-conflicts
  fi
  case $REPOSITORY in
    oci://*) set -- "\${REPOSITORY%/}/$CHART" "$@" ;;
    *) set -- "$CHART" --repo "$REPOSITORY" "$@" ;;
  esac
  fill "$VALUES" >"$TMPDIR/values.json"
  send helm upgrade --install "$release" "$@" --version "$VERSION" --namespace "$namespace" \
    --values "$TMPDIR/values.json" --timeout "\${TIMEOUT}s" --history-max 0 --hide-notes \
    --server-side true --force-conflicts
}
`;

export const INSTALL_IN_WORKLOAD = sh`
${PRELUDE}
${FILL}
${INSTALL}
# Without a kubeconfig, Helm would turn to the cluster that it runs in.
[ -s "$WORKLOAD_KUBECONFIG" ] || fail "The Secret $NAME-kubeconfig holds no kubeconfig."
export KUBECONFIG="$WORKLOAD_KUBECONFIG"
if [ "$WAIT" = true ]; then set -- --wait; else set --; fi
install "$RELEASE" "$RELEASE_NAMESPACE" --create-namespace "$@"
`;

export const INSTALL_CLUSTER_CHART = sh`
${PRELUDE}
${FILL}
${INSTALL}
export HELM_PLUGINS="$TMPDIR/plugins"
mkdir -p "$HELM_PLUGINS/patches" "$TMPDIR/patches"
fill "$CONFIG/kustomization.json" >"$TMPDIR/patches/kustomization.yaml"
cat >"$TMPDIR/patch.sh" <<END
cat >"$TMPDIR/patches/chart.yaml" && kustomize build "$TMPDIR/patches"
END
cat >"$HELM_PLUGINS/patches/plugin.yaml" <<END
apiVersion: v1
type: postrenderer/v1
name: patches
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: sh
      args: ["$TMPDIR/patch.sh"]
END
install "${CHART_RELEASE_PREFIX}$NAME" "$NAMESPACE" --post-renderer patches
`;
