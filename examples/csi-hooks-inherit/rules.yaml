# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: csi-hooks-inherit
spec:
  rules:
    - name: hooks run where the driver runs
      match: {hook: any}
      default:
        - from: {kind: DaemonSet}
