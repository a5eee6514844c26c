package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// errMiscut says that an item of a List does not parse by itself.
var errMiscut = errors.New("the List must be parsed whole")

// Filter says which documents Scan reads, and how. It is used concurrently.
type Filter struct {
	// Wants is false for a document that need not be parsed. Either text is "" if the document has none.
	Wants func(d *Document, apiVersion, kind string) bool
	// IsList is true for the types whose items are objects of their own.
	IsList func(apiVersion, kind string) bool
}

// Scan returns what visit makes of each object that is a mapping, in order. It runs on all cores, and
// skips a document unparsed if its bytes show a type that is not wanted; visit may still get others.
// Visit must change nothing but its object: a List is visited again, whole, if its items do not stand alone.
//
// The error is the earliest object's. Text that does not parse is an error only
// if it may be a wanted object. Input with content but no Kubernetes object is one too.
func Scan[T any](files []*File, filter Filter, visit func(o *Object, root *yaml.Node) (T, error)) ([]T, error) {
	var documents []*Document
	for _, file := range files {
		documents = append(documents, file.Documents...)
	}
	results, err := Each(documents, scanner[T]{filter, visit}.scan)
	if err == nil {
		err = requireObjects(files)
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

type scanner[T any] struct {
	Filter
	visit func(o *Object, root *yaml.Node) (T, error)
}

func (s scanner[T]) scan(d *Document) ([]T, error) {
	found, sure := peek(d.source)
	if sure && !s.Wants(d, found.apiVersion, found.kind) {
		if found.isObject() && !d.file.hasObject.Load() && headerIsOutsideStrings(d.source.Text) {
			d.file.hasObject.Store(true)
		}
		return nil, nil
	}
	if d.list == nil && (!sure || s.IsList(found.apiVersion, found.kind)) {
		d.list = yamltext.CutList(d.source)
	}
	if d.list != nil && s.IsList(yamlnode.Text(yamlnode.Get(d.list.Envelope, "apiVersion")), yamlnode.Text(yamlnode.Get(d.list.Envelope, "kind"))) {
		results, err := s.scanItems(d)
		if !errors.Is(err, errMiscut) {
			d.file.hasObject.Store(true)
			return results, err
		}
	}
	d.list, d.objects = nil, []*Object{{Document: d, source: &d.source}}
	root, err := d.parse()
	switch {
	case err != nil && !s.mayPass(d, err):
		return nil, err
	case !yamlnode.IsMapping(root):
		return nil, nil
	case isObject(root):
		d.file.hasObject.Store(true)
	}
	result, err := s.visit(d.objects[0], root)
	return []T{result}, err
}

func (s scanner[T]) scanItems(d *Document) ([]T, error) {
	d.objects = make([]*Object, len(d.list.Items))
	for i := range d.objects {
		d.objects[i] = &Object{Document: d, source: &d.list.Items[i]}
	}
	return Each(d.objects, func(o *Object) (result T, err error) {
		root, err := o.Parse()
		if err != nil {
			return result, err
		}
		return s.visit(o, root)
	})
}

// headerIsOutsideStrings reports whether the lines that peek read are certainly fields: no quote or bracket comes ahead of them.
func headerIsOutsideStrings(text []byte) bool {
	last := max(bytes.Index(text, []byte("\nkind:")), bytes.Index(text, []byte("\napiVersion:")))
	return last >= 0 && !bytes.ContainsAny(text[:last], `"'[{`)
}

// mayPass reports whether a document that does not parse is plainly none that is
// wanted: Helm's chatter, which names no kind, or an object of another kind.
func (f Filter) mayPass(d *Document, err error) bool {
	if isUnrendered(err) {
		return false
	}
	text, kinds := d.source.Text, bytes.Count(d.source.Text, []byte("kind"))
	if found := (header{guessField(text, "apiVersion", false), guessField(text, "kind", false)}); found.kind != "" {
		// With more than one, the guess may have read a nested field, or missed a second object.
		return kinds == 1 && found.isObject() && isWord(found.apiVersion) && isWord(found.kind) && !f.Wants(d, found.apiVersion, found.kind)
	}
	return text[0] != '{' && !d.Contains("kind:") && !d.Contains("apiVersion")
}

// isWord reports whether a guessed kind or apiVersion is free of stray characters, which could disguise a wanted one.
func isWord(text string) bool { return simpleValue([]byte(" "+text)) == text }

// isObject reports whether the root has a kind. A missing apiVersion is left for the cluster to refuse.
func isObject(root *yaml.Node) bool { return yamlnode.Text(yamlnode.Get(root, "kind")) != "" }

// requireObjects refuses a file that is only text, such as a web page, and input that has content but no object at all.
func requireObjects(files []*File) error {
	var first error
	anyObject := false
	for _, file := range files {
		isText, err := file.lacksObject()
		if isText {
			return err
		}
		first, anyObject = cmp.Or(first, err), anyObject || file.hasObject.Load()
	}
	if anyObject {
		return nil
	}
	return first
}

// lacksObject parses a file in which Scan has seen no object. It returns an error if the file has content
// but no object. IsText then says that the content starts with prose, or with something that does not parse.
func (f *File) lacksObject() (isText bool, lack error) {
	for _, d := range f.Documents {
		if f.hasObject.Load() {
			break
		}
		if found, sure := peek(d.source); sure && !found.isObject() && lack != nil {
			continue
		}
		root, err := d.parse()
		f.hasObject.Store(isObject(root) || err != nil && guessField(d.source.Text, "kind", false) != "")
		if lack == nil && (err != nil || !yamlnode.IsNull(root)) {
			isText, lack = err != nil || yamlnode.IsScalar(root), d.errNoObject(root, err)
		}
	}
	if f.hasObject.Load() {
		return false, nil
	}
	return isText, lack
}

func (d *Document) errNoObject(root *yaml.Node, broken error) error {
	message := "the input holds no Kubernetes object (a mapping with apiVersion and kind); " +
		"pass rendered manifests, such as the output of helm template or kustomize build, and for a download the raw file"
	switch {
	case isUnrendered(broken):
		return broken
	case yamlnode.IsList(root):
		message = "the input is a bare list, not a Kubernetes object; put the objects under the items of a kind: List, or in documents of their own"
	}
	return &Error{File: d.FileName(), Line: d.Line(), Message: message, NoObject: broken == nil}
}
