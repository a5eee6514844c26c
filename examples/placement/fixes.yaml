apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: fixes
spec:
  rules:
    # warning evicted: Deployment api: it can be scheduled onto 1 node (spot-1), and is then evicted
    # after 120 seconds by spot=true:NoExecute
    - match: {kind: Deployment, name: api}
      add: [spot:NoExecute]

    # error unschedulable: Job migrate: it cannot run on any node: kept off 3 nodes by node selector
    # pool=system; 1 node by taint CriticalAddonsOnly=true:NoSchedule
    - match: {kind: Job, name: migrate, hook: any}
      add: [CriticalAddonsOnly=true:NoSchedule]
      # this opens nodes such as system-1, set aside for the system
