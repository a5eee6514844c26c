# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: control-plane-addon
spec:
  sets:
    bootstrap:
      - node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule
      - node.kubernetes.io/not-ready:NoSchedule
      - CriticalAddonsOnly
  rules:
    - name: control-plane wherever master is tolerated
      match: {tolerates: "node-role.kubernetes.io/master:NoSchedule"}
      add: ["node-role.kubernetes.io/control-plane:NoSchedule"]
    - name: start before the nodes are ready
      match: {labelSelector: tier=control-plane}
      add: [{set: bootstrap}]
