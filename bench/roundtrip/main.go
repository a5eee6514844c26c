// Command roundtrip is the benchmark's plain kyaml program: it reads every
// document, appends a toleration in some kinds, and writes every document.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: roundtrip 'KIND|KIND' TOLERATION FILE")
		os.Exit(2)
	}
	if err := roundTrip(strings.Split(os.Args[1], "|"), os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "roundtrip:", err)
		os.Exit(1)
	}
}

func roundTrip(kinds []string, toleration, file string) error {
	added, parseErr := yaml.Parse(toleration)
	input, err := os.ReadFile(file)
	if err := errors.Join(parseErr, err); err != nil {
		return err
	}
	add := yaml.FilterFunc(func(object *yaml.RNode) (*yaml.RNode, error) {
		if !slices.Contains(kinds, object.GetKind()) {
			return object, nil
		}
		list, err := object.Pipe(yaml.LookupCreate(yaml.SequenceNode, "spec", "template", "spec", "tolerations"))
		if err != nil {
			return nil, err
		}
		// A list that was null becomes a sequence.
		list.SetYNode(&yaml.Node{Kind: yaml.SequenceNode, Content: append(list.Content(), added.Copy().YNode())})
		return object, nil
	})
	var output bytes.Buffer
	// One value for both ends, so that a ResourceList goes out as one.
	ends := &kio.ByteReadWriter{Reader: bytes.NewReader(input), Writer: &output, OmitReaderAnnotations: true, KeepReaderAnnotations: true}
	err = kio.Pipeline{Inputs: []kio.Reader{ends}, Filters: []kio.Filter{kio.FilterAll(add)}, Outputs: []kio.Writer{ends}}.Execute()
	if err == nil {
		_, err = output.WriteTo(os.Stdout)
	}
	return err
}
