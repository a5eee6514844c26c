# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: spot-preferred
spec:
  pools:
    spot:
      labels: {karpenter.sh/capacity-type: spot}
      taints: [spot=true:NoSchedule]
    on-demand:
      labels: {karpenter.sh/capacity-type: on-demand}
  rules:
    - name: everything runs on demand
      runOn: on-demand
    - name: workers try spot first
      match: {name: worker}
      runOn: [spot, on-demand]
      prefer: spot
