# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: flux-patches
spec:
  rules:
    - name: every pod may run on the infra nodes
      add: [dedicated=infra:NoSchedule]
