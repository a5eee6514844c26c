# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: no-execute-control-plane
spec:
  rules:
    - name: stay on control-plane nodes
      add: ["node-role.kubernetes.io/control-plane:NoExecute"]
