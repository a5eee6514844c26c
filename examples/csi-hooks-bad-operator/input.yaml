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
          resources:
            requests: {cpu: 250m, memory: 256Mi}
      tolerations:
        - operator: Exists
