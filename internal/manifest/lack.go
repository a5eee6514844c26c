package manifest

import (
	"bytes"
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const bareListMessage = "the input is a bare list, not a Kubernetes object; put the objects under the items of a kind: List, or in documents of their own"

// isObject reports whether the root has a kind. A missing apiVersion is left for the cluster to refuse,
// but in a directory a kind alone is not enough: a chart's values often have one.
func (f *File) isObject(root *yaml.Node) bool {
	return yamlnode.Text(yamlnode.Get(root, "kind")) != "" && (f.Origin == Named || has(root, "apiVersion", "metadata", "items"))
}

// isPlainlyOther reports, without parsing, that a file in a directory is no manifest.
func (f *File) isPlainlyOther() bool {
	return f.Origin != Named && !bytes.Contains(f.text, []byte("kind")) && !bytes.Contains(f.text, []byte("apiVersion"))
}

// excuse returns what remains of a file's fault, given where the file was found.
func (f *File) excuse(err error) error {
	if _, inText := errors.AsType[*Error](err); !inText || f.Origin == Named {
		return err
	}
	switch {
	case !slices.ContainsFunc(f.Documents, func(d *Document) bool { return looksLikeManifest(d.source.Text) }):
		f.Status = NoManifest
	case f.Origin == InChart && bytes.Contains(f.text, []byte("{{")):
		f.Status = Template
	default:
		return err
	}
	return nil
}

// judgeLack deals with a file in which Scan has seen no object. A named file that is only text, such as a web page, is an error.
func (f *File) judgeLack() error {
	isText, lack := f.lacksObject()
	switch {
	case f.hasObject.Load():
	case f.Origin != Named:
		f.Status = NoManifest
	case isText:
		return lack
	case lack != nil:
		f.Status = NoObjects
	}
	return nil
}

// requireObjects refuses input that has content but no object at all.
func requireObjects(files []*File) error {
	if slices.ContainsFunc(files, func(f *File) bool { return f.Status == Read && f.hasObject.Load() }) {
		return nil
	}
	for _, file := range files {
		_, lack := file.lacksObject()
		switch {
		case file.Origin == Named && lack != nil:
			return lack
		case file.PassedOver() && !file.Empty(), file.helms != nil:
			return &Error{File: file.Name, Line: 1, Message: noObjectMessage, NoObject: true}
		}
	}
	return nil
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
		f.hasObject.Store(f.isObject(root) || err != nil && guessField(d.source.Text, "kind", false) != "" && (f.Origin == Named || looksLikeManifest(d.source.Text)))
		if lack == nil && (err != nil || !yamlnode.IsNull(root)) {
			isText, lack = err != nil || yamlnode.IsScalar(root), d.errNoObject(root, err)
		}
	}
	if f.hasObject.Load() {
		return false, nil
	}
	return isText, lack
}

const noObjectMessage = "the input holds no Kubernetes object (a mapping with apiVersion and kind); " +
	"pass rendered manifests, such as the output of helm template or kustomize build, and for a download the raw file"

func (d *Document) errNoObject(root *yaml.Node, broken error) error {
	message := noObjectMessage
	switch {
	case isUnrendered(broken):
		return broken
	case yamlnode.IsList(root):
		message = bareListMessage
	}
	return &Error{File: d.FileName(), Line: d.Line(), Message: message, NoObject: broken == nil}
}
