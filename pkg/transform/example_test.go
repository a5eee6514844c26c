package transform_test

import (
	"log"
	"os"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

func ExampleTransformer_Filter() {
	config, err := functionconfig.Parse(functionconfig.File("rules.yaml", []byte(`
apiVersion: tolerate.fn/v1
kind: TolerationRules
spec:
  rules:
    - match: {kind: Pod}
      add: [spot=true:NoSchedule]
`)))
	if err != nil {
		log.Fatal(err)
	}
	transformer, err := transform.New(config, transform.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = kio.Pipeline{
		Inputs: []kio.Reader{&kio.ByteReader{Reader: strings.NewReader(`
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  tolerations:
  - key: gpu # from the chart
`)}},
		Filters: []kio.Filter{transformer},
		Outputs: []kio.Writer{kio.ByteWriter{Writer: os.Stdout}},
	}.Execute()
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   name: web
	// spec:
	//   tolerations:
	//   - key: gpu # from the chart
	//   - key: spot
	//     operator: Equal
	//     value: "true"
	//     effect: NoSchedule
}
