apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: us
spec:
  include: [../../org.yaml]
