apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helm-tolerate
spec:
  generate:
    command: [bash, -c]
    args:
      - |
        # Without pipefail a chart that fails to render gives empty output, and Argo CD may prune everything.
        set -euo pipefail
        # An Application outside Argo CD's own namespace is called NAMESPACE_NAME.
        args=("${ARGOCD_APP_NAME#*_}" . --namespace "$ARGOCD_APP_NAMESPACE" --include-crds)
        # Without these a chart leaves out what depends on the cluster, such as a ServiceMonitor, and Argo CD may prune it.
        args+=(--kube-version "${KUBE_VERSION%+}" --api-versions "$KUBE_API_VERSIONS")
        helm template "${args[@]}" |
          tolerate --namespace "$ARGOCD_APP_NAMESPACE" --config "$ARGOCD_ENV_RULES"
