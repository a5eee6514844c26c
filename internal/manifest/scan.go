package manifest

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Scan calls visit for each document that is a mapping, on all cores. It skips a
// document unparsed if its bytes show the apiVersion and kind ("" for none) and
// wants says no; visit may still get documents that wants would refuse. Both
// functions are called concurrently.
//
// The error is the earliest document's. Text that does not parse is an error only
// if it may be a wanted object. Input with content but no Kubernetes object is one too.
func Scan(files []*File, wants func(d *Document, apiVersion, kind string) bool, visit func(d *Document, root *yaml.Node) error) error {
	var documents []*Document
	for _, file := range files {
		for _, document := range file.Documents {
			document.index = len(documents)
			documents = append(documents, document)
		}
	}
	s := scanner{wants: wants, visit: visit}
	if err := inParallel(documents, s.scan); err != nil || s.sawObject.Load() {
		return err
	}
	return requireObject(documents)
}

// inParallel hands documents out in order, so all those ahead of a failed one are finished.
func inParallel(documents []*Document, work func(*Document) error) error {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		failures = make([]error, len(documents))
	)
	for range min(runtime.GOMAXPROCS(0), len(documents)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(documents); i = int(next.Add(1)) - 1 {
				if failures[i] = work(documents[i]); failures[i] != nil {
					next.Store(int64(len(documents)))
				}
			}
		})
	}
	workers.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return failures[i]
	}
	return nil
}

type scanner struct {
	wants     func(d *Document, apiVersion, kind string) bool
	visit     func(d *Document, root *yaml.Node) error
	sawObject atomic.Bool
}

func (s *scanner) scan(d *Document) error {
	if found, sure := peek(d.source); sure && !s.wants(d, found.apiVersion, found.kind) {
		if found.isObject() && !s.sawObject.Load() && headerIsOutsideStrings(d.source.Text) {
			s.sawObject.Store(true)
		}
		return nil
	}
	root, err := d.Parse()
	if err != nil {
		if s.mayPass(d, err) {
			return nil
		}
		return err
	}
	if isObject(root) {
		s.sawObject.Store(true)
	}
	if !yamlnode.IsMapping(root) {
		return nil
	}
	return s.visit(d, root)
}

// headerIsOutsideStrings reports whether nothing opens a string or a flow collection ahead of the peeked lines.
func headerIsOutsideStrings(text []byte) bool {
	last := max(bytes.Index(text, []byte("\nkind:")), bytes.Index(text, []byte("\napiVersion:")))
	return last >= 0 && !bytes.ContainsAny(text[:last], `"'[{`)
}

// mayPass reports whether a document that does not parse is plainly none that is
// wanted: Helm's chatter, which names no kind, or an object of another kind.
func (s *scanner) mayPass(d *Document, err error) bool {
	var fault *Error
	if errors.As(err, &fault) && fault.cause.Unrendered() {
		return false
	}
	text, kinds := d.source.Text, bytes.Count(d.source.Text, []byte("kind"))
	if found := (header{guessField(text, "apiVersion", false), guessField(text, "kind", false)}); found.kind != "" {
		// With more than one, the guess may have read a nested field, or missed a second object.
		return kinds == 1 && found.isObject() && isWord(found.apiVersion) && isWord(found.kind) && !s.wants(d, found.apiVersion, found.kind)
	}
	return text[0] != '{' && !d.Contains("kind:") && !d.Contains("apiVersion")
}

// isWord is false for a guess that took in a stray character, and so hides what was meant.
func isWord(text string) bool { return simpleValue([]byte(" "+text)) == text }

// isObject does not ask for an apiVersion: what lacks one is for the cluster to refuse.
func isObject(root *yaml.Node) bool { return yamlnode.Text(yamlnode.Get(root, "kind")) != "" }

// requireObject looks closely at the documents when Scan has seen no certain object.
func requireObject(documents []*Document) error {
	var content *Document
	var broken error
	for _, d := range documents {
		if found, sure := peek(d.source); sure && !found.isObject() && content != nil {
			continue
		}
		root, err := d.Parse()
		if isObject(root) || err != nil && guessField(d.source.Text, "kind", false) != "" {
			return nil
		}
		if content == nil && (err != nil || !yamlnode.IsNull(root)) {
			content, broken = d, err
		}
	}
	if content == nil {
		return nil
	}
	message := "the input holds no Kubernetes object (a mapping with apiVersion and kind); " +
		"pass rendered manifests, such as the output of helm template or kustomize build"
	var fault *Error
	switch {
	case errors.As(broken, &fault) && fault.cause.Unrendered():
		return broken
	case broken == nil && (content.source.Text[0] == '[' || isListItem(content.source.Text)):
		message = "the input is a bare list, not a Kubernetes object; put the objects under the items of a kind: List, or in documents of their own"
	}
	return &Error{File: content.FileName(), Line: content.Line(), Message: message}
}
