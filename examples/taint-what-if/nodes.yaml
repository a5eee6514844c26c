# What placement reads of `kubectl get nodes -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: apps-1, labels: {eks.amazonaws.com/nodegroup: apps}}
  - apiVersion: v1
    kind: Node
    metadata: {name: db-1, labels: {eks.amazonaws.com/nodegroup: db}}
  - apiVersion: v1
    kind: Node
    metadata: {name: db-2, labels: {eks.amazonaws.com/nodegroup: db}}
