# The list goes into a settings block, which is created with it.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: orders
spec:
  instances: 3
---
# A template without a list uses the workflow's, so it gets none of its own.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: nightly
spec:
  tolerations:
    - {key: batch, operator: Exists}
  templates:
    - name: export
      container: {image: exporter}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ranking
spec:
  headGroupSpec:
    template:
      spec:
        containers:
          - name: head
  workerGroupSpecs:
    - groupName: gpu
      template:
        spec:
          containers:
            - name: worker
              resources:
                limits: {nvidia.com/gpu: 1}
---
# A list here would replace the operator's defaults, so it is left alone, with a warning.
apiVersion: operator.tigera.io/v1
kind: APIServer
metadata:
  name: default
spec: {}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: search
spec:
  pools:
    - name: index
