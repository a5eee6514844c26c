# What impact reads of `kubectl get all -A -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api, namespace: shop}
    spec:
      template:
        spec: {}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: api-5d8f
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: api, controller: true}]
    spec:
      template:
        spec: {}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: api-5d8f-x7k2p
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-5d8f, controller: true}]
    spec: {nodeName: db-1}
    status: {phase: Running}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: cache, namespace: shop}
    spec:
      template:
        spec:
          nodeSelector: {eks.amazonaws.com/nodegroup: db}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: cache-0
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cache, controller: true}]
    spec:
      nodeName: db-2
      nodeSelector: {eks.amazonaws.com/nodegroup: db}
    status: {phase: Running}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: postgres, namespace: shop}
    spec:
      template:
        spec:
          tolerations: [{key: dedicated, value: db}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: postgres-0
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true}]
    spec:
      nodeName: db-1
      tolerations: [{key: dedicated, value: db}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: import, namespace: shop}
    spec: {nodeName: db-2}
    status: {phase: Running}
