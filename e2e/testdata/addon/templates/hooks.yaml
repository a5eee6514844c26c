apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install
spec:
  template:
    metadata:
      labels: {app: migrate}
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: example.com/migrate:1}
      nodeSelector: null
---
apiVersion: v1
kind: Pod
metadata:
  name: verify
  labels: {app: verify}
  annotations:
    helm.sh/hook: post-install
spec:
  restartPolicy: Never
  containers:
    - {name: main, image: example.com/verify:1}
