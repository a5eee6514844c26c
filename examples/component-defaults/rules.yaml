# yaml-language-server: $schema=../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: component-defaults
spec:
  sets:
    admission: [CriticalAddonsOnly, "dedicated=webhooks:NoSchedule"]
    reports: ["dedicated=batch:NoSchedule"]
    global: ["dedicated=platform:NoSchedule"]
  rules:
    - name: the admission controller's own set
      match: {labels: {app.kubernetes.io/component: admission-controller}}
      default: [{set: admission}]
    - name: the reports controller's own set
      match: {labels: {app.kubernetes.io/component: reports-controller}}
      default: [{set: reports}]
    - name: the global default
      default: [{set: global}]
