apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://example.com/your/repository.git
    path: examples/recipes/chart
    plugin:
      name: helm-tolerate
      env:
        # Relative to path. The plugin sees it as ARGOCD_ENV_RULES.
        - name: RULES
          value: ../rules.yaml
  destination:
    name: in-cluster
    namespace: shop
