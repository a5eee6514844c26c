apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: main, image: example.com/web:1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - {name: main, image: example.com/worker:1}
      nodeSelector: {eks.amazonaws.com/nodegroup: batch}
      tolerations:
        - {key: dedicated, value: batch, effect: NoSchedule}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      containers:
        - {name: main, image: example.com/logs:1}
      tolerations:
        - {key: dedicated, value: batch, effect: NoSchedule}
