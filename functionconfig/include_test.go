package functionconfig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/functionconfig"
)

// chainOf returns a reader of 1.yaml to N.yaml, each of which includes the next, and ends in a comment of so many bytes.
func chainOf(files, padding int) functionconfig.Reader {
	return functionconfig.Reader{Read: func(path string) ([]byte, error) {
		var number int
		_, err := fmt.Sscanf(path, "%d.yaml", &number)
		spec := fmt.Sprintf("{include: %d.yaml}", number+1)
		if number == files {
			spec = "{rules: {add: innermost}}"
		}
		return []byte(header + "spec: " + spec + "\n#" + strings.Repeat("x", padding)), err
	}}
}

func TestLimitsOfInclude(t *testing.T) {
	for name, test := range map[string]struct {
		reader functionconfig.Reader
		want   string
	}{
		"ten deep":      {chainOf(10, 0), ""},
		"eleven deep":   {chainOf(11, 0), "nest more than 10 deep: rules.yaml includes 1.yaml includes 2.yaml"},
		"3 MiB in all":  {chainOf(3, 1<<20), ""},
		"4 MiB and one": {chainOf(4, 1<<20), "larger than 4 MiB in all, their limit, once rules.yaml includes 1.yaml includes 2.yaml includes 3.yaml includes 4.yaml"},
		"no reader":     {functionconfig.Reader{}, "this caller cannot read 1.yaml"},
	} {
		config, err := test.reader.Parse(file("{include: 1.yaml}"))
		switch {
		case test.want == "" && (err != nil || len(config.Rules) != 1):
			t.Errorf("%s: want the innermost rule, got %v, %v", name, config, err)
		case test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)):
			t.Errorf("%s: want an error with %q, got %v", name, test.want, err)
		}
	}
}
