---
# Source: vault-csi/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: vault-csi-node
spec:
  selector:
    matchLabels: {app: vault-csi-node}
  template:
    metadata:
      labels: {app: vault-csi-node}
    spec:
      containers:
        - name: driver
          image: example.com/vault-csi/driver:1.4.0
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - key: dedicated
          value: storage
          effect: NoSchedule
---
# Source: vault-csi/templates/upgrade-crds.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: vault-csi-upgrade-crds
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: upgrade-crds
          image: example.com/vault-csi/crds:1.4.0
---
# Source: vault-csi/templates/keep-crds.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: vault-csi-keep-crds
  annotations:
    helm.sh/hook: pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: keep-crds
          image: example.com/vault-csi/crds:1.4.0
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
