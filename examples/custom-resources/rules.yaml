# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: custom-resources
spec:
  customKinds:
    - group: example.com
      kind: Widget
      paths: ["spec.pools[].tolerations"]
  rules:
    - name: the team's nodes
      add: [team=data:NoSchedule]
    - name: GPU workers
      match: {requests: nvidia.com/gpu}
      add: [nvidia.com/gpu:NoSchedule]
