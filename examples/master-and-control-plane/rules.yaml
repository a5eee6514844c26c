# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: master-and-control-plane
spec:
  pools:
    control-plane:
      labels: {node-role.kubernetes.io/control-plane: ""}
      taints: [node-role.kubernetes.io/control-plane:NoSchedule]
  rules:
    - name: current clusters have no master label
      match: {name: cloud-controller-manager}
      unpin: [node-role.kubernetes.io/master]
      runOn: control-plane
