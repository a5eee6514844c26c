apiVersion: apps/v1
kind: Deployment
metadata:
  name: admission-controller
  namespace: policy
  labels:
    app.kubernetes.io/component: admission-controller
spec:
  selector:
    matchLabels: {app: admission-controller}
  template:
    metadata:
      labels: {app: admission-controller}
    spec:
      containers:
        - name: main
          image: example.com/admission-controller:1.0.0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: background-controller
  namespace: policy
  labels:
    app.kubernetes.io/component: background-controller
spec:
  selector:
    matchLabels: {app: background-controller}
  template:
    metadata:
      labels: {app: background-controller}
    spec:
      containers:
        - name: main
          image: example.com/background-controller:1.0.0
      tolerations: []
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cleanup-controller
  namespace: policy
  labels:
    app.kubernetes.io/component: cleanup-controller
spec:
  selector:
    matchLabels: {app: cleanup-controller}
  template:
    metadata:
      labels: {app: cleanup-controller}
    spec:
      containers:
        - name: main
          image: example.com/cleanup-controller:1.0.0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports-controller
  namespace: policy
  labels:
    app.kubernetes.io/component: reports-controller
spec:
  selector:
    matchLabels: {app: reports-controller}
  template:
    metadata:
      labels: {app: reports-controller}
    spec:
      containers:
        - name: main
          image: example.com/reports-controller:1.0.0
      tolerations:
        - key: dedicated
          value: reporting
          effect: NoSchedule
