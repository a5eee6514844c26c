# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: system-pool
spec:
  pools:
    system:
      labels: {role: system}
      taints: [CriticalAddonsOnly=true:NoSchedule]
  rules:
    - name: add-ons run on the system pool
      runOn: system
