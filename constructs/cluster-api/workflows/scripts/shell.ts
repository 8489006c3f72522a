// The steps' scripts are POSIX shell, and take all their input from the environment and from mounted files.
// None may hold `{{`, which is Argo's, nor `$$`, which Kubernetes turns into `$`.
import { DECLARED_MARK, NAME_MARK, TEMPLATE_LABEL } from "../../names";

/** Shell text, with its backslashes as written. Only `\${` stands for the shell's `${`. */
export function sh(text: TemplateStringsArray, ...parts: readonly string[]): string {
  return String.raw({ raw: text.raw.map((piece) => piece.replaceAll("\\${", "${")) }, ...parts).trimStart();
}

/** Argo shows a container's termination message as the step's, and from there it reaches the report. */
export const PRELUDE = sh`
set -eu
export LC_ALL=C

fail() {
  printf '%s\n' "$*" >&2
  printf '%s' "$*" | tr -c ' -~' ' ' | tr -d '{}$' | cut -c 1-1000 | tr -d '\n' >"$REASON_FILE"
  exit 1
}

# Runs a command, and fails with the end of what it said.
must() {
  "$@" 2>"$TMPDIR/errors" || fail "$(tail -n 5 "$TMPDIR/errors")"
  cat "$TMPDIR/errors" >&2
}
`;

/** The probe is a function that sets `state` to the reason why it is not yet satisfied. */
export const AWAIT = sh`
await() {
  deadline=$(($(date +%s) + TIMEOUT))
  shown=
  until "$2"; do
    [ "$state" = "$shown" ] || printf '%s\n' "$state"
    shown=$state
    [ "$(date +%s)" -lt "$deadline" ] || fail "Gave up after $TIMEOUT seconds of waiting for $1. $state"
    sleep "$POLL_SECONDS"
  done
}
`;

export const FILL = sh`
# Prints a file with the cluster's name filled in. The name has been checked, so it means nothing to sed.
fill() {
  case " \${DECLARED:-} " in *" $NAME "*) declared=true ;; *) declared=false ;; esac
  sed -e "s/${NAME_MARK}/$NAME/g" -e "s/${DECLARED_MARK}/$declared/g" "$1"
}
`;

export const CLUSTER = sh`
# Prints part of the Cluster object, or nothing if there is none.
cluster() {
  kubectl get clusters.v1beta2.cluster.x-k8s.io "$NAME" --namespace "$NAMESPACE" --ignore-not-found --output "jsonpath=$1"
}
`;

export const WORKLOAD = sh`
workload() {
  kubectl --kubeconfig "$WORKLOAD_KUBECONFIG" --request-timeout 30s "$@"
}
`;

export const CHECKS = sh`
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
      fail "The management cluster does not serve $api. It needs Cluster API 1.11 or later, with the kubeadm and AWS providers and EXP_MACHINE_POOL=true."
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
