package functionconfig

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

const (
	maxFileSize = 4 << 20
	maxMistakes = 100
	header      = "start the file with `apiVersion: " + APIVersion + "` and `kind: " + Kind + "`"
)

// Source is one layer of rules.
type Source struct{ decode func(*decoder) }

// Parse reads the sources in order; later ones see the sets and pools of earlier ones.
// Its error lists every mistake, one a line, with its place and the likely fix.
func Parse(sources ...Source) (*Config, error) {
	d := &decoder{sets: map[string]*set{}, pools: map[string]Pool{}, budget: maxValues}
	var mistakes []error
	for _, source := range sources {
		if source.decode == nil {
			continue
		}
		source.decode(d)
		slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
		for _, found := range d.mistakes {
			mistakes = append(mistakes, errors.New(terminal.Safe(found.text)))
		}
		d.mistakes = nil
	}
	if len(mistakes) > maxMistakes {
		mistakes = append(mistakes[:maxMistakes:maxMistakes], fmt.Errorf("and %d more mistakes", len(mistakes)-maxMistakes))
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return &d.config, nil
}

// File is a rules file in YAML or JSON. Each of its documents is a layer.
func File(name string, data []byte) Source {
	return Source{func(d *decoder) {
		file := value{d: d, file: name, directory: filepath.Dir(name)}
		if len(data) > maxFileSize {
			file.fail("is larger than 4 MiB, the limit for rules; is it a manifest?")
			return
		}
		documents, err := yamltext.ParseAll(data)
		if syntax, ok := errors.AsType[*yamltext.SyntaxError](err); ok {
			file.line = syntax.Line
			file.fail("%s", syntax.Message)
		} else if err != nil {
			file.fail("%v", err)
		} else if len(documents) == 0 {
			file.fail("is empty; " + header)
		}
		for _, document := range documents {
			file.holding(document).object()
		}
	}}
}

// FunctionConfig is what a host hands to a function: rules, or a ConfigMap of rule
// flags. A nil or empty one adds nothing. The host has written the text afresh,
// so messages give the field's path in the place of a line.
func FunctionConfig(node *yaml.Node) Source {
	return Source{func(d *decoder) {
		if yamlnode.IsNull(node) || yamlnode.IsMapping(node) && len(yamlnode.Pairs(node)) == 0 {
			return
		}
		metadata := yamlnode.Get(node, "metadata")
		name := cmp.Or(yamlnode.Text(yamlnode.Get(metadata, "annotations", kioutil.PathAnnotation)),
			strings.TrimSpace("functionConfig "+yamlnode.Text(yamlnode.Get(metadata, "name"))))
		value{d: d, file: name, lineless: true}.holding(node).object()
	}}
}

func (v value) object() {
	if !yamlnode.IsMapping(v.node) {
		v.fail("is %s, not a rules file; "+header, yamlnode.Describe(v.node))
		return
	}
	apiVersion, kind := v.field("apiVersion"), v.field("kind")
	switch yamlnode.Text(kind.node) {
	case "ConfigMap":
		v.configMap()
		return
	case Kind:
	case "":
		v.fail("has no kind; " + header)
		if v.field("spec").node == nil {
			return
		}
	default:
		kind.fail("%q is not a kind of rules; %s", yamlnode.Text(kind.node), terminal.Suggest(yamlnode.Text(kind.node), []string{Kind}))
		return
	}
	if text := yamlnode.Text(apiVersion.node); text != APIVersion {
		apiVersion.fail("%q is not a format that this version reads; use %s", text, APIVersion)
	}
	// argsOneLiner is kustomize's way to give arguments to a legacy plugin.
	fields := v.fields("apiVersion", "kind", "metadata", "spec", "argsOneLiner")
	if spec, ok := fields["spec"]; ok {
		spec.spec()
	} else {
		v.fail("has no spec; put the rules under spec.rules")
	}
}

func (v value) spec() {
	config := &v.d.config
	fields := v.fields("sets", "pools", "rules", "customKinds", "check")
	if sets, ok := fields["sets"]; ok {
		sets.defineSets()
	}
	if pools, ok := fields["pools"]; ok {
		pools.definePools()
	}
	for _, item := range fields["customKinds"].itemsOrNone() {
		config.CustomKinds = append(config.CustomKinds, item.customKind())
	}
	if fields["rules"].given() && config.Rules == nil {
		config.Rules = []Rule{}
	}
	for _, item := range fields["rules"].itemsOrNone() {
		config.Rules = append(config.Rules, item.rule())
	}
	if check, ok := fields["check"]; ok {
		config.Checks = append(config.Checks, check.check())
	}
}
