# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: pool-per-component
spec:
  pools:
    apps:
      labels: {pool: apps}
    memory:
      labels: {pool: memory}
      taints: [dedicated=memory:NoSchedule]
  rules:
    - name: the shop runs on the apps pool
      runOn: apps
    - name: search needs the memory pool
      match: {name: search}
      ifNoMatch: fail
      runOn: memory
