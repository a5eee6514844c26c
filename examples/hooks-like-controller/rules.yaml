# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: hooks-like-controller
spec:
  rules:
    - name: hooks run like the controller
      match: {hook: any}
      runLike: {kind: Deployment, name: controller}
