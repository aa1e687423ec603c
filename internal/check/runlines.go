package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/values"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A runLine is a comment that calls iree-run-mlir, with the CHECK lines for what that prints. No command is run.
type runLine struct {
	function, prefix string
	inputs           []string
	text             string // of the file
}

var (
	runPattern  = regexp.MustCompile(`(?m)^\s*// RUN:.*\biree-run-mlir\b(.*)`)
	flagPattern = regexp.MustCompile(`\s--(input|function|check-prefix)=("[^"]*"|\S+)`)
	// fraction matches a float with a point or an exponent, which IREE prints to 6 digits.
	fraction = regexp.MustCompile(`\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)`)
	wildcard = regexp.MustCompile(`\{\{.*?\}\}|[ \t]+`)
)

// readRunLines returns a test for each different call. Most files repeat one for several of IREE's targets.
func (f Finder) readRunLines(path string) (tests []Test, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, line := range runPattern.FindAllSubmatch(data, -1) {
		run, key := &runLine{prefix: "CHECK", text: string(data)}, ""
		for _, flag := range flagPattern.FindAllStringSubmatch(string(line[1]), -1) {
			switch value := strings.Trim(flag[2], `"`); flag[1] {
			case "input":
				run.inputs = append(run.inputs, value)
			case "function":
				run.function = value
			default:
				run.prefix = value
			}
			key += flag[0]
		}
		if seen[key] || len(run.checks()) == 0 {
			continue
		}
		seen[key] = true
		name := cmp.Or(run.function, "run")
		if slices.ContainsFunc(tests, func(t Test) bool { return t.Name == name }) {
			name += "#" + strconv.Itoa(len(tests)+1)
		}
		tests = append(tests, Test{File: path, Name: name, function: run.function, runLine: run, compile: func(ctx context.Context) (*eyrie.Module, error) {
			return compiler.CompileFile(ctx, path, f.Compile...)
		}})
	}
	if len(tests) == 0 {
		return nil, errNoCheck
	}
	return tests, nil
}

// checks returns each CHECK line with its suffix and its pattern.
func (r *runLine) checks() [][]string {
	return regexp.MustCompile(`(?m)^\s*//\s*`+regexp.QuoteMeta(r.prefix)+`(|-LABEL|-SAME|-NEXT|-NOT|-DAG|-EMPTY|-COUNT-\d+):(.*)`).FindAllStringSubmatch(r.text, -1)
}

func (r *runLine) run(ctx context.Context, session *eyrie.Session) error {
	signature, args := session.Signature(), slices.Clone(r.inputs)
	for i, arg := range args[:min(len(args), len(signature.Inputs))] {
		if strings.Contains(arg, "@") {
			return setUpError{fmt.Errorf("a RUN line's input must be a literal, not %.60q", arg)}
		}
		if _, err := strconv.ParseFloat(arg, 64); err == nil {
			args[i] = signature.Inputs[i].DType.String() + "=" + arg
		}
	}
	if len(args) != len(signature.Inputs) {
		return setUpError{fmt.Errorf("the RUN line gives %d inputs, not %d", len(args), len(signature.Inputs))}
	}
	inputs, err := values.ReadInputs(signature, args)
	if err != nil {
		return setUpError{err}
	}
	named := eyrie.Values{}
	for i, input := range inputs {
		named[signature.Inputs[i].Name] = input
	}
	outputs, err := session.Run(ctx, named)
	if err != nil {
		return err
	}
	printed := "EXEC @" + signature.Name + "\n"
	for i, output := range signature.Outputs {
		printed += fmt.Sprintf("result[%d]: hal.buffer_view\n%s\n", i, asPrinted(outputs[output.Name]))
	}
	return r.match(printed)
}

func asPrinted(t *tensor.Tensor) string {
	return fraction.ReplaceAllStringFunc(t.String(), func(text string) string {
		x, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(x, 'G', 6, 64)
	})
}

// match finds the patterns in order, as FileCheck does.
func (r *runLine) match(printed string) error {
	starts := map[string]string{"": ``, "-LABEL": ``, "-SAME": `\A[^\n]*?`, "-NEXT": `\A[^\n]*\n[^\n]*?`}
	for _, check := range r.checks() {
		start, known := starts[check[1]]
		pattern, err := regexp.Compile(start + expression(strings.TrimSpace(check[2])))
		if !known || err != nil {
			return setUpError{fmt.Errorf("cannot read the line %.100q", strings.TrimSpace(check[0]))}
		}
		found := pattern.FindStringIndex(printed)
		if found == nil {
			return fmt.Errorf("%.200q does not match %.400q", strings.TrimSpace(check[0]), printed)
		}
		printed = printed[found[1]:]
	}
	return nil
}

// expression turns a pattern, whose regular expressions stand in double braces, into one.
func expression(pattern string) (e string) {
	from := 0
	for _, at := range wildcard.FindAllStringIndex(pattern, -1) {
		e += regexp.QuoteMeta(pattern[from:at[0]])
		if from = at[1]; pattern[at[0]] == '{' {
			e += "(?:" + pattern[at[0]+2:at[1]-2] + ")"
		} else {
			e += " +"
		}
	}
	return e + regexp.QuoteMeta(pattern[from:])
}
