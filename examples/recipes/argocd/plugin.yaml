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
        helm template "$ARGOCD_APP_NAME" . --namespace "$ARGOCD_APP_NAMESPACE" --include-crds |
          tolerate --namespace "$ARGOCD_APP_NAMESPACE" --config "$ARGOCD_ENV_RULES"
