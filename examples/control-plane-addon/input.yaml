apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-controller-manager
  namespace: kube-system
  labels:
    tier: control-plane
spec:
  selector:
    matchLabels: {app: cloud-controller-manager}
  template:
    metadata:
      labels: {app: cloud-controller-manager}
    spec:
      containers:
        - name: main
          image: example.com/cloud-controller-manager:1.0.0
      tolerations:
        # Runs before the nodes that it initialises are ready.
        - key: node.cloudprovider.kubernetes.io/uninitialized
          value: "true"
          effect: NoSchedule
        - key: node-role.kubernetes.io/master
          effect: NoSchedule
        - key: CriticalAddonsOnly
          operator: Exists
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: route-controller
  namespace: kube-system
  labels:
    tier: control-plane
spec:
  selector:
    matchLabels: {app: route-controller}
  template:
    metadata:
      labels: {app: route-controller}
    spec:
      containers:
        - name: main
          image: example.com/route-controller:1.0.0
      tolerations:
        - key: node-role.kubernetes.io/master
          effect: NoSchedule
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-dashboard
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: cloud-dashboard}
  template:
    metadata:
      labels: {app: cloud-dashboard}
    spec:
      containers:
        - name: main
          image: example.com/cloud-dashboard:1.0.0
