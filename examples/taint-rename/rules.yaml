# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: taint-rename
spec:
  rules:
    - name: the new taint wherever the old one is tolerated
      match: {tolerates: "dedicated=batch:NoSchedule"}
      add: ["example.com/pool=batch:NoSchedule"]
