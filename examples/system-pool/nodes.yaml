# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: apps-1, labels: {role: apps, kubernetes.io/os: linux}}
  - apiVersion: v1
    kind: Node
    metadata: {name: system-1, labels: {role: system, kubernetes.io/os: linux}}
    spec:
      taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
  - apiVersion: v1
    kind: Node
    metadata: {name: windows-1, labels: {role: windows, kubernetes.io/os: windows}}
