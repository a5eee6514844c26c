# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: control-1
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
      labels: {kubernetes.io/os: linux}
