import { DECLARED_LABEL, DELETE_WORKFLOW, TEMPLATE_LABEL } from "../../names";
import { CLUSTER, FILL, PRELUDE, sh } from "./shell";

const CHECKS = sh`
check_name() {
  case $NAME in
    '' | [!a-z]* | *[!a-z0-9-]* | *-)
      fail 'The name must be made of lower-case letters, digits and "-", start with a letter, and end with a letter or digit.' ;;
  esac
  [ "\${#NAME}" -le "$LONGEST_NAME" ] || fail "The name has \${#NAME} characters, and at most $LONGEST_NAME fit."
}

check_apis() {
  for api in $REQUIRED_APIS; do
    kubectl get --raw "/apis/$api" >/dev/null ||
      fail "The management cluster does not serve $api. It needs Cluster API 1.11 or later, with the kubeadm and AWS providers."
  done
}

# Sets "exists", and "template" to the template that the cluster was made from.
find_cluster() {
  namespaces=$(must kubectl get clusters.v1beta2.cluster.x-k8s.io --all-namespaces \
    --field-selector "metadata.name=$NAME" --output 'jsonpath={.items[*].metadata.namespace}')
  exists=false
  elsewhere=
  for namespace in $namespaces; do
    if [ "$namespace" = "$NAMESPACE" ]; then exists=true; else elsewhere=$namespace; fi
  done
  $exists || return 0
  template=$(must cluster '{.metadata.labels.${TEMPLATE_LABEL}}')
  [ -n "$template" ] || fail "The cluster $NAME was not made by these workflows, so they leave it alone."
}
`;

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
