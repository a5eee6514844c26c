# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
spec:
  rules:
    - name: hooks run on the system pool
      match: {hook: any}
      add: ["CriticalAddonsOnly:NoSchedule"]
