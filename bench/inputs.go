package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// release returns a file of TOLERATE_CORPUS, or without one a generated release like it.
func release(name string, generate func() string) (label, text string, err error) {
	corpus := os.Getenv("TOLERATE_CORPUS")
	if corpus == "" {
		return "generated like " + name, generate(), nil
	}
	data, err := os.ReadFile(filepath.Join(corpus, name+".yaml"))
	return name, string(data), err
}

func smallRelease() string { return stream(4, deployment) + stream(16, role) }

func releaseOfCRDs() string { return stream(10, crd) + stream(8, deployment) + stream(120, role) }

func stream(count int, object func(int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString("---\n" + object(i))
	}
	return text.String()
}

func workloadStream(count int) string { return stream(count, deployment) }

func metadata(name string) string {
	return fmt.Sprintf(`metadata:
  name: %[1]s
  namespace: shop
  labels:
    app.kubernetes.io/name: %[1]s
    app.kubernetes.io/version: "1.4.2"
    app.kubernetes.io/managed-by: Helm
`, name)
}

// deployment is about 1 KB. Every other one has a list already.
func deployment(n int) string {
	name := fmt.Sprintf("app-%05d", n)
	text := "apiVersion: apps/v1\nkind: Deployment\n" + metadata(name) + fmt.Sprintf(`spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: %[1]s
  template:
    metadata:
      labels:
        app.kubernetes.io/name: %[1]s
    spec:
      serviceAccountName: %[1]s
      containers:
        - name: app
          image: "example.com/%[1]s:1.4.2"
          args: ["--listen=:8080", "--log-level=info"]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
`, name)
	if n%2 == 0 {
		text += "      tolerations:\n        - key: CriticalAddonsOnly\n          operator: Exists\n"
	}
	return text + "      nodeSelector:\n        kubernetes.io/os: linux\n"
}

func role(n int) string {
	const rule = "  - apiGroups:\n      - example.com\n    resources:\n      - widgets\n    verbs:\n      - get\n      - list\n      - watch\n"
	return "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n" + metadata(fmt.Sprintf("role-%d", n)) + "rules:\n" + strings.Repeat(rule, 9)
}

// node is about 10 KB, and like real ones mostly status. Every other one is tainted.
func node(n int) string {
	var text strings.Builder
	fmt.Fprintf(&text, `apiVersion: v1
kind: Node
metadata:
  name: node-%[1]s
  labels:
    kubernetes.io/hostname: node-%[1]s
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: zone-%[2]d
spec:
  podCIDR: 10.0.0.0/24
`, serial, n%3)
	if n%2 == 1 {
		text.WriteString("  taints: [{key: gpu, effect: NoSchedule}]\n")
	}
	text.WriteString("status:\n  capacity: {cpu: '16', memory: 64Gi, pods: '110'}\n  conditions:\n")
	for _, condition := range []string{"MemoryPressure", "DiskPressure", "PIDPressure", "Ready"} {
		fmt.Fprintf(&text, "    - {type: %s, status: 'False', lastHeartbeatTime: '2026-01-01T00:00:00Z', message: as the kubelet saw it}\n", condition)
	}
	text.WriteString("  images:\n")
	for image := range 50 {
		fmt.Fprintf(&text, "    - {names: ['example.com/app-%[1]d@sha256:%064[1]d', 'example.com/app-%[1]d:1.4.2'], sizeBytes: 52428800}\n", image)
	}
	return text.String()
}

// crd is about 520 KB, and like real ones speaks of tolerations and kinds without being a workload.
func crd(n int) string {
	var text strings.Builder
	text.WriteString("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
		metadata(fmt.Sprintf("widgets%d.example.com", n)) +
		"spec:\n  group: example.com\n  versions:\n    - name: v1\n      schema:\n        openAPIV3Schema:\n          properties:\n")
	for field := range 755 {
		fmt.Fprintf(&text, `            component%d:
              description: |-
                Settings for the pods of one component. The operator copies them into the pod
                template of the workload that it makes, and restarts the pods when they change.
              properties:
                kind:
                  description: The kind of workload to make, such as Deployment or StatefulSet.
                  type: string
                tolerations:
                  description: The tolerations of the pods, in the order in which they are tried.
                  items:
                    type: object
                  type: array
              type: object
`, field)
	}
	return text.String()
}
