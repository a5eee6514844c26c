package patches

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const (
	// A value may be as large as an object that a cluster can store, counting nodeSize for each node.
	valueLimit = 3 << 20
	nodeSize   = 16
)

var errTooLarge = errors.New("the value is too large for a patch once its aliases are written out; " + rewriteInstead)

// plainValue copies a node without aliases, merge keys, tags and comments.
// kustomize reads manifests as YAML 1.2 and patches as YAML 1.1, so each scalar
// is spelt to mean in a patch what it meant in the manifest.
func plainValue(node *yaml.Node, forTest bool) (*yaml.Node, error) {
	c := copier{forTest: forTest, left: valueLimit}
	return c.node(node)
}

type copier struct {
	forTest bool
	left    int
}

func (c *copier) node(node *yaml.Node) (*yaml.Node, error) {
	node = yamlnode.Resolve(node)
	c.left -= nodeSize + len(yamlnode.Text(node))
	if c.left < 0 {
		return nil, errTooLarge
	}
	switch {
	case yamlnode.IsNull(node):
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case yamlnode.IsList(node):
		return c.collection(yamlnode.List(), node.Content)
	case yamlnode.IsMapping(node):
		var content []*yaml.Node
		for _, pair := range yamlnode.Pairs(node) {
			content = append(content, yamlnode.String(pair.Name()), pair.Value)
		}
		return c.collection(yamlnode.Mapping(), content)
	}
	return c.scalar(node)
}

func (c *copier) collection(into *yaml.Node, content []*yaml.Node) (*yaml.Node, error) {
	for _, node := range content {
		plain, err := c.node(node)
		if err != nil {
			return nil, err
		}
		into.Content = append(into.Content, plain)
	}
	return into, nil
}

func (c *copier) scalar(node *yaml.Node) (*yaml.Node, error) {
	if node.ShortTag() == yaml.NodeTagString {
		return yamlnode.String(node.Value), nil
	}
	var value any
	if node.Decode(&value) == nil {
		switch value := value.(type) {
		case string:
			return yamlnode.String(value), nil
		case time.Time:
			// kustomize compares an unquoted date as a time, but the cluster should get the text.
			if c.forTest {
				return yamlnode.String(value.Format(time.RFC3339Nano)), nil
			}
			return yamlnode.String(node.Value), nil
		}
		if text, err := json.Marshal(value); err == nil {
			return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}, nil
		}
	}
	return nil, fmt.Errorf("JSON has no such value as %q; put it in quotes, without a tag", node.Value)
}
