package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
)

type inspectOptions struct {
	modelFlags *pflag.FlagSet
	sizes      sizeFlags
	asJSON     bool
}

func inspectCommand() *cobra.Command {
	o := inspectOptions{modelFlags: pflag.NewFlagSet("model", pflag.ContinueOnError)}
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show the signatures, operators and sizes of a model or a module",
		Long: "Show the signatures and operators of a model, and whatever keeps it from compiling;\n" +
			"or the signatures, sizes and required CPU features of a compiled module.",
		Args: oneFile,
		RunE: action(o.run),
	}
	o.sizes.register(o.modelFlags)
	cmd.Flags().AddFlagSet(o.modelFlags)
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print one JSON object")
	return cmd
}

func (o *inspectOptions) run(cmd *cobra.Command, args []string) error {
	src, err := openSource(args[0])
	if err != nil {
		return err
	}
	var r report
	if src.isModule {
		r, err = o.inspectModule(src)
	} else {
		r, err = o.inspectModel(cmd.Context(), src)
	}
	if err != nil {
		return err
	}
	return show(cmd, r, o.asJSON)
}

type fileReport struct {
	Format    string     `json:"format"`
	FileBytes int64      `json:"file_bytes"`
	Functions []function `json:"functions"`
}

type function struct {
	Name     string `json:"name"`
	Inputs   []port `json:"inputs"`
	Outputs  []port `json:"outputs"`
	Optional []port `json:"optional_inputs,omitempty"`
}

type port struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func functionOf(s eyrie.Signature) function {
	toPort := func(p eyrie.Param) port { return port{p.Name, p.Type()} }
	return function{s.Name, convert(s.Inputs, toPort), convert(s.Outputs, toPort), convert(s.Optional, toPort)}
}

func (r *fileReport) page() *page {
	var p page
	p.row("format", r.Format)
	p.row("file size", byteCount(r.FileBytes))
	for _, f := range r.Functions {
		p.row()
		p.row("function " + displayName(f.Name))
		for _, input := range f.Inputs {
			p.row("  input", displayName(input.Name), input.Type)
		}
		for _, input := range f.Optional {
			p.row("  input", displayName(input.Name), input.Type+", optional")
		}
		for _, output := range f.Outputs {
			p.row("  output", displayName(output.Name), output.Type)
		}
	}
	p.row()
	return &p
}

type modelReport struct {
	fileReport
	Operators map[string]int `json:"operators"`
	Problems  []string       `json:"problems"`
}

func (o *inspectOptions) inspectModel(ctx context.Context, src source) (report, error) {
	d, err := compiler.Describe(ctx, src.path, o.sizes.options()...)
	if err != nil {
		return nil, err
	}
	r := &modelReport{fileReport{d.Format, src.info.Size(), convert(d.Functions, functionOf)}, d.Operators, []string{}}
	if d.Problem != nil {
		r.Problems = convert(strings.Split(d.Problem.Error(), "\n"), strings.TrimSpace)
	}
	return r, nil
}

func (r *modelReport) page() *page {
	p := r.fileReport.page()
	p.row("operators")
	commonestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(r.Operators[b], r.Operators[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(r.Operators), commonestFirst) {
		p.row("  "+displayName(name), r.Operators[name])
	}
	if len(r.Problems) > 0 {
		p.row()
		p.row("cannot be compiled")
	}
	for _, problem := range r.Problems {
		p.row("  " + problem)
	}
	return p
}

type moduleReport struct {
	fileReport
	Name        string            `json:"name"`
	Imports     []imported        `json:"imports"`
	WeightBytes int64             `json:"weight_bytes"`
	Variants    []variant         `json:"variants"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

type imported struct {
	Name    string   `json:"name"`
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
}

func importOf(s eyrie.Signature) imported {
	return imported{s.Name, convert(s.Inputs, eyrie.Param.Type), convert(s.Outputs, eyrie.Param.Type)}
}

type variant struct {
	Format    string   `json:"format"`
	Arch      string   `json:"arch"`
	Features  []string `json:"cpu_features"`
	Kernels   int      `json:"kernels"`
	CodeBytes int64    `json:"code_bytes"`
}

func (o *inspectOptions) inspectModule(src source) (report, error) {
	mod, err := src.open(o.modelFlags)
	if err != nil {
		return nil, err
	}
	functions := convert(mod.Functions(), functionOf)
	variants := convert(mod.Variants(), func(v eyrie.Variant) variant { return variant(v) })
	return &moduleReport{
		fileReport{"module", src.info.Size(), functions}, mod.Name(), convert(mod.Imports(), importOf), mod.WeightBytes(), variants, mod.Metadata(),
	}, nil
}

func (r *moduleReport) page() *page {
	p := r.fileReport.page()
	p.row("name", displayName(r.Name))
	for _, f := range r.Imports {
		p.row("import", displayName(f.Name)+"("+strings.Join(f.Inputs, ", ")+") -> ("+strings.Join(f.Outputs, ", ")+")")
	}
	p.row("weights", byteCount(r.WeightBytes))
	for _, v := range r.Variants {
		p.row("code", byteCount(v.CodeBytes)+", "+displayName(v.Format)+" "+displayName(cmp.Or(v.Arch, "portable")))
		p.row("  kernels", v.Kernels)
		p.row("  needs", cmp.Or(strings.Join(convert(v.Features, displayName), " "), "no CPU features"))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Metadata)) {
		p.row(displayName(key), displayText(r.Metadata[key]))
	}
	return p
}

// convert never returns nil, which JSON would write as null.
func convert[From, To any](items []From, one func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}
