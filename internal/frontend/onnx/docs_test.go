package onnx

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/operators.md")

const operatorsIntroduction = `# ONNX operators

<!-- Written by: go test ./internal/frontend/onnx -run TestOperatorsPage -update -->

Eyrie has these operators on every target, in each version from opset %d to %d.
[ONNX models](onnx.md) has the types and limits. ` + "`eyrie inspect MODEL`" + ` lists what a model needs that is missing.
`

func operatorsPage() string {
	domains := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		domain, dot := "ai.onnx", strings.LastIndex(name, ".")
		if dot >= 0 {
			domain = name[:dot]
		}
		domains[domain] = append(domains[domain], name[dot+1:])
	}
	var page strings.Builder
	fmt.Fprintf(&page, operatorsIntroduction, oldestOpset, newestOpset)
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		fmt.Fprintf(&page, "\n## %s (%d)\n", domain, len(domains[domain]))
		initial := byte(0)
		for _, name := range domains[domain] {
			if name[0] == initial {
				page.WriteString(", " + name)
			} else {
				page.WriteString("\n- " + name)
			}
			initial = name[0]
		}
		page.WriteString("\n")
	}
	return page.String()
}

func TestOperatorsPage(t *testing.T) {
	const path = "../../../docs/operators.md"
	if *update {
		if err := os.WriteFile(path, []byte(operatorsPage()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != operatorsPage() {
		t.Errorf("docs/operators.md is out of date (%v): run this test with -update", err)
	}
}
