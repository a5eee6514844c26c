apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
helmGlobals:
  chartHome: ..
helmCharts:
  - name: chart
    releaseName: shop
transformers:
  - rules.yaml
