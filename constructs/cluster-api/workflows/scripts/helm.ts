import { CHART_RELEASE_PREFIX } from "../../names";
import { FILL, PRELUDE, sh } from "./shell";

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

export const UNINSTALL_CLUSTER_CHART = sh`
${PRELUDE}
# A name that is too long for a release was not made by the chart.
[ "\${#NAME}" -le "$LONGEST_NAME" ] || exit 0
must helm uninstall "${CHART_RELEASE_PREFIX}$NAME" --namespace "$NAMESPACE" --ignore-not-found
`;
