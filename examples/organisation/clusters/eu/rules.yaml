# yaml-language-server: $schema=../../../../functionconfig/schema.json
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: eu
spec:
  include: [../../org.yaml]
  sets:
    agents: [{set: agents}, gpu:NoSchedule] # this cluster also has a GPU pool
  pools:
    system: # and labels its pools in another way
      labels: {agentpool: system}
      taints: [CriticalAddonsOnly=true:NoSchedule]
