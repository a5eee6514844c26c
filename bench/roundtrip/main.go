// Command roundtrip is the benchmark's plain kyaml program: it reads every
// document, sets the tolerations of some kinds, and writes every document.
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
		fmt.Fprintln(os.Stderr, "usage: roundtrip 'KIND|KIND' LIST FILE")
		os.Exit(2)
	}
	if err := roundTrip(strings.Split(os.Args[1], "|"), os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "roundtrip:", err)
		os.Exit(1)
	}
}

func roundTrip(kinds []string, list, file string) error {
	tolerations, parseErr := yaml.Parse(list)
	input, err := os.ReadFile(file)
	if err := errors.Join(parseErr, err); err != nil {
		return err
	}
	set := yaml.FilterFunc(func(object *yaml.RNode) (*yaml.RNode, error) {
		if !slices.Contains(kinds, object.GetKind()) {
			return object, nil
		}
		return object.Pipe(yaml.Lookup("spec", "template", "spec"), yaml.SetField("tolerations", tolerations.Copy()))
	})
	var output bytes.Buffer
	err = kio.Pipeline{
		Inputs:  []kio.Reader{&kio.ByteReader{Reader: bytes.NewReader(input), OmitReaderAnnotations: true}},
		Filters: []kio.Filter{kio.FilterAll(set)},
		Outputs: []kio.Writer{kio.ByteWriter{Writer: &output}},
	}.Execute()
	if err == nil {
		_, err = output.WriteTo(os.Stdout)
	}
	return err
}
