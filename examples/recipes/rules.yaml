# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: shop
spec:
  rules:
    - name: web may use the shop nodes
      match: {kind: Deployment}
      add: [dedicated=shop:NoSchedule]
    - name: hooks stay off cordoned nodes
      match: {hook: any}
      replace: [dedicated=shop:NoSchedule]
