apiVersion: tolerate.fn/v1
kind: TolerationRules
spec:
  rules:
    - name: hooks stay off cordoned nodes
      match: {hook: any}
      ifNoMatch: ignore # Helm 3 shows the post-renderer no hook; the policy has them
      replace: [CriticalAddonsOnly]
    - name: the driver may use the storage nodes
      match: {kind: DaemonSet}
      replace: [CriticalAddonsOnly, dedicated=storage:NoSchedule]
