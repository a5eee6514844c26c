# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: csi-hooks-bad-operator
spec:
  rules:
    - name: hooks get an operator of their own
      match: {hook: any}
      replace:
        - key: CriticalAddonsOnly
          operator: Exists-crds
