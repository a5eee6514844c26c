package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"
)

// serial stands for a copy's number in a pattern. It is a number itself, so that
// a YAML writer quotes it wherever the real one needs quotes.
const serial = "987654321"

func fillWithRealWorkloads(f form, enough amount) (label string, input filled, err error) {
	label, patterns, err := realWorkloads()
	if err != nil {
		return "", filled{}, err
	}
	input, err = f.fill(patterns, enough)
	return fmt.Sprintf("%d %s", input.objects, label), input, err
}

// realWorkloads returns a pattern for each workload in TOLERATE_CORPUS, or without one generated patterns.
func realWorkloads() (label string, patterns []string, err error) {
	corpus := os.Getenv("TOLERATE_CORPUS")
	if corpus == "" {
		return "generated workloads", generatedWorkloads(), nil
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "*.yaml"))
	for _, path := range paths {
		data, readErr := os.ReadFile(path)
		found, findErr := workloadsIn(data)
		patterns, err = append(patterns, found...), errors.Join(err, readErr, findErr)
	}
	if err == nil && len(patterns) == 0 {
		err = fmt.Errorf("%s holds no workloads", corpus)
	}
	return "real workloads", patterns, err
}

func generatedWorkloads() []string {
	return []string{
		strings.ReplaceAll(deployment(0), "00000", serial),
		strings.ReplaceAll(deployment(1), "00001", serial),
	}
}

// workloadsIn returns the text of each workload, with the serial before its name.
func workloadsIn(release []byte) ([]string, error) {
	var patterns []string
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(release))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return patterns, nil
		}
		var object struct {
			Kind     string
			Metadata struct{ Name kyaml.Node }
		}
		document = bytes.TrimPrefix(document, []byte("---\n"))
		if err := errors.Join(err, kyaml.Unmarshal(document, &object)); err != nil {
			return nil, err
		}
		if isPicked(object.Kind) {
			lines, name := strings.SplitAfter(string(document), "\n"), object.Metadata.Name
			before, after := lines[name.Line-1][:name.Column-1], lines[name.Line-1][name.Column-1:]
			lines[name.Line-1] = before + strings.Replace(after, name.Value, "n"+serial+"-"+name.Value, 1)
			patterns = append(patterns, strings.Join(lines, ""))
		}
	}
}

// A form is a way to put many objects into one input.
type form struct {
	// kind is that of the list around the objects, or empty for a stream of documents.
	kind               string
	isJSON, itemsFirst bool
}

const resourceListKind = "ResourceList"

var (
	asStream       = form{}
	asResourceList = form{kind: resourceListKind}
)

// name is the form's part in the name of a case.
func (f form) name() string {
	name := strings.ToLower(f.kind)
	if f.isJSON {
		name += "-json"
	}
	if f.itemsFirst {
		name += "-items-first"
	}
	return name
}

func (f form) String() string {
	syntax, order := "YAML", "after"
	if f.isJSON {
		syntax = "JSON"
	}
	if f.itemsFirst {
		order = "before"
	}
	return fmt.Sprintf("a %s %s, `items` %s `kind`", syntax, f.kind, order)
}

// arguments make tolerate apply the rules to a file of this form. A ResourceList carries them itself.
func (f form) arguments(file string) []string {
	if f.kind == resourceListKind {
		return []string{file}
	}
	return []string{"-c", rulesFile, file}
}

// filled is an input, with the number of its objects and of those that tolerate edits.
type filled struct {
	text           string
	objects, edits int
}

// An amount reports whether so many objects, of so many bytes, are enough.
type amount func(objects, size int) bool

func objectCount(want int) amount { return func(objects, _ int) bool { return objects >= want } }

func byteCount(want int) amount { return func(_, size int) bool { return size >= want } }

// fill repeats the patterns, each copy with its own number.
func (f form) fill(patterns []string, enough amount) (filled, error) {
	items, edited := make([]string, len(patterns)), make([]bool, len(patterns))
	for i, pattern := range patterns {
		var object unstructured.Unstructured
		err := yaml.Unmarshal([]byte(pattern), &object.Object)
		if err != nil {
			return filled{}, err
		}
		edited[i] = isPicked(object.GetKind()) && !toleratesAlready(&object)
		items[i], err = f.item(pattern, &object)
		if err != nil {
			return filled{}, err
		}
	}
	var input filled
	var copies []string
	for size := 0; !enough(input.objects, size); input.objects++ {
		i := input.objects % len(items)
		copies = append(copies, strings.ReplaceAll(items[i], serial, strconv.Itoa(input.objects)))
		size += len(copies[input.objects])
		if edited[i] {
			input.edits++
		}
	}
	text, err := f.wrap(copies)
	input.text = text
	return input, err
}

// item keeps an object's text in a stream. In a list it writes it afresh, as kubectl and kustomize do.
func (f form) item(text string, object *unstructured.Unstructured) (string, error) {
	if f == asStream {
		return "---\n" + text, nil
	}
	if f.kind == resourceListKind {
		annotateAsKustomize(object)
	}
	if f.isJSON {
		data, err := json.MarshalIndent(object.Object, "        ", "    ")
		return "        " + string(data), err
	}
	data, err := yaml.Marshal(object.Object)
	return "- " + indent(string(data)), err
}

func annotateAsKustomize(object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	annotations := map[string]string{
		"kustomize.config.k8s.io/id": fmt.Sprintf("group: %s\nkind: %s\nname: %s\nversion: %s\n", kind.Group, kind.Kind, object.GetName(), kind.Version),

		"config.k8s.io/id":           serial,
		"config.kubernetes.io/index": serial,
		"internal.config.kubernetes.io/annotations-migration-resource-id": serial,
		"internal.config.kubernetes.io/id":                                serial,
		"internal.config.kubernetes.io/index":                             serial,
	}
	maps.Copy(annotations, object.GetAnnotations())
	object.SetAnnotations(annotations)
}

func (f form) wrap(items []string) (string, error) {
	if f == asStream {
		return strings.Join(items, ""), nil
	}
	apiVersion := "v1"
	if f.kind == resourceListKind {
		apiVersion = "config.kubernetes.io/v1"
	}
	config, err := yaml.YAMLToJSON([]byte(rules))
	var fields []string
	if f.isJSON {
		fields = []string{
			`"apiVersion": "` + apiVersion + `"`, `"kind": "` + f.kind + `"`,
			`"items": [` + "\n" + strings.Join(items, ",\n") + "\n    ]", `"functionConfig": ` + string(config),
		}
	} else {
		fields = []string{
			"apiVersion: " + apiVersion + "\n", "kind: " + f.kind + "\n",
			"items:\n" + strings.Join(items, ""), "functionConfig:\n  " + indent(rules),
		}
	}
	if f.itemsFirst {
		fields[1], fields[2] = fields[2], fields[1]
	}
	if f.kind != resourceListKind {
		fields = fields[:3]
	}
	if f.isJSON {
		return "{\n    " + strings.Join(fields, ",\n    ") + "\n}\n", err
	}
	return strings.Join(fields, ""), err
}

// indent indents all lines but the first.
func indent(text string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}
