# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: timed-catch-all
spec:
  rules:
    - name: the snapshot controller is never evicted
      match: {name: .*-snapshot-controller}
      add: [{operator: Exists}]
