import { AWAIT, CLUSTER, FILL, PRELUDE, sh, WORKLOAD } from "./shell";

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
