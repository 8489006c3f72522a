// The scripts of the create workflow.
import { AWAIT, CLUSTER, FILL, PRELUDE, sh, WORKLOAD, CHECKS } from "./shell";
import { DECLARED_LABEL, DELETE_WORKFLOW, CHART_RELEASE_PREFIX } from "../../names";

export const CHECK_CREATE = sh`
${PRELUDE}
${FILL}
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
  echo "Continuing with $NAME."
else
  check_none_was_left
  # The providers' webhooks answer this, so it also shows that they run and that machine pools are switched on.
  fill "$CONFIG/objects.json" >"$TMPDIR/objects.json"
  must kubectl apply --namespace "$NAMESPACE" --server-side --validate=strict --dry-run=server --filename "$TMPDIR/objects.json"
fi
`;

export const APPLY_OBJECTS = sh`
${PRELUDE}
${FILL}
fill "$CONFIG/objects.json" >"$TMPDIR/objects.json"
must kubectl apply --namespace "$NAMESPACE" --server-side --field-manager keelson --force-conflicts --validate=strict \
  --filename "$TMPDIR/objects.json"
`;

export const WAIT_FOR_CONDITION = sh`
${PRELUDE}
${AWAIT}
${CLUSTER}
holds() {
  condition=".status.conditions[?(@.type==\"$CONDITION\")]"
  # The infrastructure's message says more than the control plane's while there is no network.
  causes=".status.conditions[?(@.type==\"InfrastructureReady\")].message"
  if ! found=$(cluster "{.metadata.name}|{.metadata.deletionTimestamp}|{$condition.status}|{$condition.message} {$causes}"); then
    state="The management cluster did not answer."
    return 1
  fi
  case $found in
    "$NAME||True|"*) return 0 ;;
    "$NAME||"*) state="$CONDITION is not true. \${found#*|*|*|}" ;;
    *) fail "The cluster $NAME was deleted." ;;
  esac
  return 1
}

await "the cluster's condition $CONDITION" holds
`;

/** A Cluster's `Available` leaves machine pools out, so the nodes themselves are counted. */
export const WAIT_FOR_NODES = sh`
${PRELUDE}
${AWAIT}
${WORKLOAD}
all_joined() {
  while read -r pool wanted labels; do
    if ! nodes=$(workload get nodes --selector "$labels" \
      --output 'jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}'); then
      state="The new cluster did not answer."
      return 1
    fi
    ready=$(printf '%s\n' "$nodes" | grep -c '^True$' || true)
    state="The pool $pool has $ready of $wanted nodes that are ready and labelled $labels."
    [ "$ready" -ge "$wanted" ] || return 1
  done <"$CONFIG/pools"
}

await "the nodes" all_joined
`;

const INSTALL = sh`
install() {
  release=$1
  namespace=$2
  shift 2
  # A step that was cut off leaves its release pending, which blocks Helm. Rolling back to the same revision frees it.
  if status=$(helm status "$release" --namespace "$namespace" 2>/dev/null) && printf '%s\n' "$status" | grep -q '^STATUS: pending-'; then
    revision=$(printf '%s\n' "$status" | sed -n 's/^REVISION: //p')
    must helm rollback "$release" "$revision" --namespace "$namespace" --no-hooks --history-max 0
  fi
  case $REPOSITORY in
    oci://*) set -- "\${REPOSITORY%/}/$CHART" "$@" ;;
    *) set -- "$CHART" --repo "$REPOSITORY" "$@" ;;
  esac
  fill "$VALUES" >"$TMPDIR/values.json"
  must helm upgrade --install "$release" "$@" --version "$VERSION" --namespace "$namespace" \
    --values "$TMPDIR/values.json" --timeout "\${TIMEOUT}s" --history-max 0 --hide-notes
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
