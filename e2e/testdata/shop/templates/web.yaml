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
      tolerations:
        # Spot nodes are cheaper.
        - key: 'spot'
          operator: Exists
      containers:
        - name: main
          image: example.com/web:1
      volumes:
        - name: settings
          configMap:
            name: settings
            defaultMode: 0644
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  debug: "on" # a string, not a boolean
