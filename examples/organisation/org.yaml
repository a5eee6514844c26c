# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: organisation
spec:
  sets:
    agents: [CriticalAddonsOnly]
  pools:
    system:
      labels: {role: system}
      taints: [CriticalAddonsOnly=true:NoSchedule]
  rules:
    - name: agents run everywhere
      match: {kind: DaemonSet}
      add: {set: agents}
    - name: add-ons run on the system pool
      exclude: {kind: DaemonSet}
      runOn: system
