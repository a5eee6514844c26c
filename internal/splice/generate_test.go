package splice

import (
	"encoding/json"
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// shape is a value to be written in some style: a mapping, a list or a scalar.
type shape struct {
	// role tells which anchors may stand in for it.
	role   string
	keys   []string
	values []*shape
	isList bool
	scalar bool
}

// generator writes workloads in every style that YAML and JSON allow.
type generator struct {
	t *rapid.T
	// sharing allows anchors, aliases and merge keys.
	sharing bool
	// anchors maps a name to the role of the finished node that it stands for.
	anchors map[string]string
	eols    []string
}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.t, "n") }
func (g *generator) oneIn(n int) bool {
	return rapid.Uint64().Draw(g.t, "chance")*0x9E3779B97F4A7C15>>33%uint64(n) == 1
}

func (g *generator) pick(choices ...string) string { return choices[g.upTo(len(choices)-1)] }

func (g *generator) eol() string { return g.pick(g.eols...) }

func newGenerator(t *rapid.T) *generator {
	g := &generator{t: t, anchors: map[string]string{}}
	g.sharing = g.oneIn(2)
	g.eols = [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}, {"\n"}}[g.upTo(3)]
	return g
}

func (s *shape) with(key string, value *shape) *shape {
	s.keys, s.values = append(s.keys, key), append(s.values, value)
	return s
}

func word(text string) *shape { return &shape{scalar: true, keys: []string{text}} }

func (g *generator) anything(depth int) *shape {
	s := &shape{role: "any", scalar: depth == 0 || !g.oneIn(3)}
	if s.isList = !s.scalar && g.oneIn(2); !s.scalar {
		for range g.upTo(2) {
			s.with(g.pick("a", "kind", "é😀", "name"), g.anything(depth-1))
		}
	}
	return s
}

func (g *generator) tolerations() *shape {
	if g.oneIn(6) {
		return &shape{role: "list", scalar: true, keys: []string{g.pick("", "null", "~")}}
	}
	list := &shape{role: "list", isList: true}
	for range g.upTo(3) {
		entry := &shape{role: "toleration"}
		for range g.upTo(3) {
			entry.with(g.pick("key", "value", "tolerationSeconds"), g.anything(0))
		}
		list.with("", entry)
	}
	return list
}

func (g *generator) podSpec() *shape {
	spec := &shape{role: "spec"}
	for range g.upTo(4) {
		if g.oneIn(2) {
			spec.with("tolerations", g.tolerations())
		} else {
			spec.with(g.pick("containers", "volumes"), g.anything(2))
		}
	}
	return spec
}

// workload keeps its pod specs at spec.first and spec.pools[].
func (g *generator) workload() *shape {
	pools := &shape{role: "pools", isList: true}
	for range g.upTo(2) {
		pools.with("", g.podSpec())
	}
	root := (&shape{role: "workload"}).with("apiVersion", word("v1")).with("kind", word("Pod")).with("metadata", g.anything(1))
	root.with("spec", (&shape{role: "body"}).with("first", g.podSpec()).with("pools", pools))
	if g.oneIn(2) {
		root.with("status", g.anything(2))
	}
	return root
}

func (g *generator) resourceList() *shape {
	list := &shape{isList: true}
	for range 1 + g.upTo(2) {
		list.with("", g.workload())
	}
	return (&shape{}).with("apiVersion", word("config.kubernetes.io/v1")).with("kind", word("ResourceList")).with("items", list)
}

func (g *generator) document(root *shape) string {
	clear(g.anchors)
	switch {
	case g.oneIn(6):
		return g.json(root)
	case g.oneIn(8):
		return g.flow(root, 0) + g.eol()
	}
	indent := g.upTo(1) * g.upTo(2)
	return strings.Repeat(" ", indent) + g.entries(root, indent) + g.filler(0)
}

func (g *generator) json(root *shape) string {
	var data func(s *shape) any
	data = func(s *shape) any {
		list, mapping := []any{}, map[string]any{}
		for i, value := range s.values {
			list = append(list, data(value))
			mapping[s.keys[i]] = list[i]
		}
		switch {
		case s.isList:
			return list
		case !s.scalar:
			return mapping
		case s.role == "list":
			return nil
		case s.keys != nil:
			return s.keys[0]
		}
		return json.RawMessage(g.pick(`"a"`, `"\ud83d\ude00\/\b\u0000"`, "\"é\u2028\u0085\x7f\"", "9223372036854775807", "-1.5e400", "null", "true", `"]}\\"`))
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", g.pick("", "  ", "\t", "    "))
	if err := encoder.Encode(data(root)); err != nil {
		g.t.Fatal(err)
	}
	return strings.ReplaceAll(text.String(), "\n", g.eol())
}

func (g *generator) comment() string {
	if g.oneIn(5) {
		return g.pick(" # c", "  #é: [\"", " ", " # kind: X")
	}
	return ""
}

// filler writes blank and comment lines, none indented so far that it would continue a block scalar.
func (g *generator) filler(indent int) string {
	text := ""
	for g.oneIn(6) {
		text += strings.Repeat(" ", g.upTo(indent)) + g.pick("", "# line", "# - key: ü") + g.eol()
	}
	return text
}

func (g *generator) alias(role string) string {
	if name := g.pick("a", "b", "c", "d"); role != "" && g.anchors[role+name] != "" && g.oneIn(2) {
		return "*" + role + name
	}
	return ""
}

// withProperties may put an anchor and a tag ahead of what write returns.
func (g *generator) withProperties(s *shape, write func(hasProperties bool) string) string {
	properties, name := "", ""
	if g.sharing && s.role != "" && g.oneIn(2) {
		name = s.role + g.pick("a", "b", "c", "d")
		properties = " &" + name
		delete(g.anchors, name)
	}
	if s.role == "any" && g.oneIn(12) {
		properties += " !odd"
	}
	text := properties + write(properties != "")
	if name != "" {
		g.anchors[name] = s.role
	}
	return text
}

// merge may return a merge key for a mapping.
func (g *generator) merge(s *shape) string {
	if s.isList || s.role == "any" || !g.sharing {
		return ""
	}
	switch first, second := g.alias(s.role), g.alias(s.role); {
	case first != "" && second != "":
		return "<<: [" + first + ", " + second + "]"
	case first != "":
		return "<<: " + first
	}
	return ""
}

// entries writes a block collection from where its first entry starts, up to and with its last line break.
func (g *generator) entries(s *shape, indent int) string {
	var lines []string
	margin := strings.Repeat(" ", indent)
	for i, value := range s.values {
		if merge := g.merge(s); merge != "" {
			lines = append(lines, merge+g.comment()+g.eol()+g.filler(indent+3))
		}
		lead := "-"
		if !s.isList {
			lead = fmt.Sprintf(g.pick("%s:", "%s:", "%s:", "%s:", `"%s":`, "'%s' :", "? %s"+g.eol()+margin+":"), s.keys[i])
		}
		lines = append(lines, lead+g.block(value, indent, s.isList)+g.filler(indent))
	}
	return strings.Join(lines, margin)
}

// block writes what follows a colon or a dash.
func (g *generator) block(s *shape, indent int, afterDash bool) string {
	if alias := g.alias(s.role); alias != "" {
		return " " + alias + g.comment() + g.eol() + g.filler(indent+3)
	}
	return g.withProperties(s, func(hasProperties bool) string {
		inner := indent + 1 + g.upTo(3)
		margin := strings.Repeat(" ", inner)
		switch {
		case s.scalar && s.keys == nil && g.oneIn(3):
			return g.blockScalar(indent)
		case s.scalar || len(s.values) == 0 || g.oneIn(7):
			gap := " "
			if g.oneIn(6) {
				gap = g.comment() + g.eol() + margin
			}
			return gap + g.bare(s, inner) + g.comment() + g.eol() + g.filler(indent+3)
		case afterDash && !hasProperties && inner > indent+1:
			return margin[indent+1:] + g.entries(s, inner)
		case s.isList && !afterDash && g.oneIn(2):
			inner = indent
		}
		return g.comment() + g.eol() + g.filler(inner) + margin[:inner] + g.entries(s, inner)
	})
}

func (g *generator) blockScalar(indent int) string {
	text := " " + g.pick("|", ">") + "2" + g.pick("", "-", "+") + g.comment() + g.eol()
	if g.oneIn(2) {
		text = strings.Replace(text, "2", "", 1) + strings.Repeat(" ", indent+2) + "first" + g.eol()
	}
	for range g.upTo(3) {
		if line := g.pick("", "text", "# no comment", "---", "kind: Service", "  more", "  ", "\t", "é: '"); line != "" {
			text += strings.Repeat(" ", indent+2) + line
		}
		text += g.eol()
	}
	return text
}

// flow writes a node that may stand inside brackets.
func (g *generator) flow(s *shape, indent int) string {
	if alias := g.alias(s.role); alias != "" {
		return alias
	}
	text := g.withProperties(s, func(bool) string { return " " + g.bare(s, indent) })
	if strings.HasSuffix(text, " ") {
		return text
	}
	return text[1:]
}

// bare writes a scalar or a flow collection without properties.
func (g *generator) bare(s *shape, indent int) string {
	wrap := g.eol() + strings.Repeat(" ", indent+1)
	switch {
	case s.scalar && s.keys != nil:
		return s.keys[0]
	case s.scalar:
		return g.pick("a", "", "300", "yes", "null", "é😀", "'it''s # ]'", `"q\"\\"`, "0644", "a:b#c", "2001-01-01", "wrapped"+wrap+"text", "'a\u2028 b'",
			`"x`+g.eol()+"kind: Service"+g.eol()+`"`, `"a\`+wrap+`b"`, "-1")
	}
	multiline := g.oneIn(3)
	gap := func() string {
		if multiline {
			return g.comment() + g.eol() + g.filler(indent) + wrap[len(wrap)-indent-1:]
		}
		return g.pick("", " ")
	}
	brackets, text := "{}", ""
	for i, value := range s.values {
		if text += gap(); !s.isList {
			if merge := g.merge(s); merge != "" {
				text += merge + ", "
			}
			text += fmt.Sprintf(g.pick("%s: ", "%s: ", `"%s":`, "? %s : "), s.keys[i])
		}
		entry := g.flow(value, indent+1)
		if s.isList && entry == " " {
			entry = "~"
		}
		if text += entry; i < len(s.values)-1 || g.oneIn(4) {
			text += g.pick(",", ",", ",", " ,", wrap+",")
		}
	}
	if s.isList {
		brackets = "[]"
	}
	return brackets[:1] + text + gap() + brackets[1:]
}
