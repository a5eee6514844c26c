# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: us-apps-1, labels: {eks.amazonaws.com/nodegroup: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: us-system-1, labels: {eks.amazonaws.com/nodegroup: system}}
    spec:
      taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
