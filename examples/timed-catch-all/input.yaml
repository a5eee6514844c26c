apiVersion: apps/v1
kind: Deployment
metadata:
  name: disk-csi-controller
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: disk-csi-controller}
  template:
    metadata:
      labels: {app: disk-csi-controller}
    spec:
      containers:
        - name: main
          image: example.com/disk-csi-controller:1.0.0
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - operator: Exists
          effect: NoExecute
          tolerationSeconds: 300
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: disk-snapshot-controller
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: disk-snapshot-controller}
  template:
    metadata:
      labels: {app: disk-snapshot-controller}
    spec:
      containers:
        - name: main
          image: example.com/disk-snapshot-controller:1.0.0
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - operator: Exists
          effect: NoExecute
          tolerationSeconds: 300
