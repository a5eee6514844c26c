apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  replicas: 2
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
    spec:
      containers:
        - {name: main, image: example.com/controller:1}
      nodeSelector:
        # The image has no Windows build.
        kubernetes.io/os: linux
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: webhook
spec:
  replicas: 2
  selector:
    matchLabels: {app: webhook}
  template:
    metadata:
      labels: {app: webhook}
    spec:
      containers:
        - {name: main, image: example.com/webhook:1}
      nodeSelector:
        {}
      affinity:
      tolerations: []
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: metrics
spec:
  replicas: 2
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      containers:
        - {name: main, image: example.com/metrics:1}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/os, operator: NotIn, values: [windows]}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: metrics}
