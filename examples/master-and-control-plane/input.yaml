apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
spec:
  selector:
    matchLabels: {app: cloud-controller-manager}
  template:
    metadata:
      labels: {app: cloud-controller-manager}
    spec:
      containers:
        - {name: main, image: example.com/cloud-controller-manager:1}
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/master: ""
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - key: node-role.kubernetes.io/master
          effect: NoSchedule
