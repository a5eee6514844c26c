# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: apps-1, labels: {eks.amazonaws.com/nodegroup: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: batch-1, labels: {eks.amazonaws.com/nodegroup: batch}}
    spec:
      taints: [{key: dedicated, value: batch, effect: NoSchedule}]
