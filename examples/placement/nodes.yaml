# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: apps-1, labels: {pool: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: apps-2, labels: {pool: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: spot-1, labels: {pool: spot}}
    spec:
      taints: [{key: spot, value: "true", effect: NoExecute}]
  - apiVersion: v1
    kind: Node
    metadata: {name: system-1, labels: {pool: system}}
    spec:
      taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
