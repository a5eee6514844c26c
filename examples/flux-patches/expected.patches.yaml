patches:
- target:
    group: apps
    kind: Deployment
    name: shop-api
  patch: |
    - op: test
      path: /spec/template/spec/tolerations
      value:
      - key: CriticalAddonsOnly
        operator: Exists
    - op: replace
      path: /spec/template/spec/tolerations
      value:
      - key: CriticalAddonsOnly
        operator: Exists
      - key: dedicated
        operator: Equal
        value: infra
        effect: NoSchedule
- target:
    group: postgresql\.cnpg\.io
    kind: Cluster
    name: shop-db
  patch: |
    - op: test
      path: /spec/affinity
      value: null
    - op: add
      path: /spec/affinity
      value:
        tolerations:
        - key: dedicated
          operator: Equal
          value: infra
          effect: NoSchedule
