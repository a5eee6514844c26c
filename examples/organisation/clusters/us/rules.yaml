# yaml-language-server: $schema=../../../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: us
spec:
  include: [../../org.yaml]
