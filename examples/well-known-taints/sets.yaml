# yaml-language-server: $schema=../../functionconfig/schema.json
#
# Sets only. Give this file before your own: tolerate -c sets.yaml -c use.yaml
# An entry with no value or no effect tolerates any, and is used where clusters differ.
apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: well-known-taints
spec:
  sets:
    # Control-plane and system nodes
    control-plane:
      - node-role.kubernetes.io/control-plane:NoSchedule
      - node-role.kubernetes.io/master:NoSchedule # OpenShift, and kubeadm until 1.24
    critical-addons: # NoSchedule on AKS, NoExecute on k3s and RKE2
      - {key: CriticalAddonsOnly, operator: Exists}
    openshift-infra:
      - node-role.kubernetes.io/infra
    rke1-control-plane:
      - node-role.kubernetes.io/controlplane:NoSchedule
      - node-role.kubernetes.io/etcd:NoExecute

    # Nodes that are still starting. These are for the add-ons that make a node ready.
    cloud-provider-startup:
      - node.cloudprovider.kubernetes.io/uninitialized:NoSchedule
    network-startup:
      - node.kubernetes.io/not-ready:NoSchedule
      - node.kubernetes.io/network-unavailable:NoSchedule
    bootstrap:
      - {set: control-plane}
      - {set: critical-addons}
      - {set: cloud-provider-startup}
      - {set: network-startup}
    cilium-startup:
      - node.cilium.io/agent-not-ready
    aws-csi-startup:
      - ebs.csi.aws.com/agent-not-ready
      - efs.csi.aws.com/agent-not-ready

    # Nodes that are short of something
    node-pressure:
      - node.kubernetes.io/memory-pressure:NoSchedule
      - node.kubernetes.io/disk-pressure:NoSchedule
      - node.kubernetes.io/pid-pressure:NoSchedule

    # Spot capacity
    gke-spot:
      - cloud.google.com/gke-spot=true:NoSchedule
    aks-spot:
      - kubernetes.azure.com/scalesetpriority=spot:NoSchedule
    spot:
      - {set: gke-spot}
      - {set: aks-spot}

    # Hardware and operating systems
    nvidia-gpu:
      - nvidia.com/gpu:NoSchedule
    aks-gpu:
      - sku=gpu:NoSchedule
    gke-tpu:
      - google.com/tpu:NoSchedule
    arm64:
      - kubernetes.io/arch=arm64:NoSchedule
    windows:
      - node.kubernetes.io/os=windows:NoSchedule
      - node.kubernetes.io/os=Windows:NoSchedule
      - os=windows:NoSchedule

    # Nodes that are not machines of yours
    eks-fargate:
      - eks.amazonaws.com/compute-type=fargate:NoSchedule
    virtual-kubelet:
      - virtual-kubelet.io/provider:NoSchedule
