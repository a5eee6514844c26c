apiVersion: apps/v1
kind: Deployment
metadata:
  name: etcd-operator
  namespace: etcd-system
spec:
  selector:
    matchLabels: {app: etcd-operator}
  template:
    metadata:
      labels: {app: etcd-operator}
    spec:
      containers:
        - name: main
          image: example.com/etcd-operator:1.0.0
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
          effect: NoSchedule
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 90 # fail over sooner than the default
---
# A static Pod: the kubelet restarts it whenever its definition changes.
apiVersion: v1
kind: Pod
metadata:
  name: etcd
  namespace: etcd-system
spec:
  hostNetwork: true
  containers:
  - name:  etcd
    image: 'example.com/etcd:1.0.0'

  tolerations:
  - operator: "Exists"
