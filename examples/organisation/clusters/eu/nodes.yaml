# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: eu-apps-1, labels: {agentpool: apps, kubernetes.azure.com/agentpool: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: eu-gpu-1, labels: {agentpool: gpu, kubernetes.azure.com/agentpool: gpu}}
    spec:
      taints: [{key: gpu, effect: NoSchedule}]
  - apiVersion: v1
    kind: Node
    metadata: {name: eu-system-1, labels: {agentpool: system, kubernetes.azure.com/agentpool: system}}
    spec:
      taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
