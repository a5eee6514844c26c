# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: csi-hooks
spec:
  sets:
    system:
      - key: CriticalAddonsOnly
        operator: Exists
  rules:
    - name: hooks stay off cordoned nodes
      match: {hook: any}
      replace: [{set: system}]
