apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: shop
spec:
  interval: 10m
  chart:
    spec:
      chart: examples/recipes/chart
      sourceRef:
        kind: GitRepository
        name: your-repository
