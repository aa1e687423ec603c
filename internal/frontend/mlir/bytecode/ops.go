package bytecode

// Op is an operation.
type Op struct {
	Name       string
	Loc        *Entry
	Attrs      *Entry  // a dictionary, or nil
	Properties *Reader // nil if there are none, or the file keeps them in Attrs
	Results    []*Value
	Operands   []*Value
	Regions    [][]*Block
}

// Block is a list of operations.
type Block struct {
	Params []*Value
	Ops    []*Op
}

// Value is a parameter or a result, and is known by its address.
type Value struct{ Type *Entry }

// The flags that say which parts an op has.
const (
	hasAttrs = 1 << iota
	hasResults
	hasOperands
	hasSuccessors
	hasRegions
	hasUseListOrders
	hasProperties
)

// opReader reads the ops that share a numbering of values.
type opReader struct {
	*Reader
	levelsLeft int
	values     map[uint64]*Value
	next, end  uint64 // the numbers that the present region has yet to give
}

// Ops reads the file's operations, whose regions may nest as deep as a limit. A value must be defined before it is used.
func (f *File) Ops(maxNesting int) []*Op {
	r := &opReader{Reader: f.section(irSection), levelsLeft: maxNesting}
	return r.block().Ops
}

func (r *opReader) block() *Block {
	block := &Block{}
	count, hasParams := r.flagged()
	if hasParams {
		block.Params = List(r.Reader, r.param)
		if r.file.version >= withUseListOrders && r.byte() != 0 {
			r.skipUseListOrders(len(block.Params))
		}
	}
	for range r.count(count) {
		block.Ops = append(block.Ops, r.op())
	}
	return block
}

func (r *opReader) param() *Value {
	index, hasLoc := r.Uint(), true
	if r.file.version >= withOptionalLocations {
		index, hasLoc = index>>1, index&1 != 0
	}
	if hasLoc {
		r.Attr()
	}
	return r.define(entry(r.Reader, r.file.types, index, "type"))
}

func (r *opReader) define(t *Entry) *Value {
	if r.next >= r.end {
		r.Failf("a region has more values than it declares")
	}
	v := &Value{t}
	r.values[r.next] = v
	r.next++
	return v
}

func (r *opReader) use() *Value {
	number := r.Uint()
	if r.values[number] == nil {
		r.Failf("value %d is not defined", number)
	}
	return r.values[number]
}

func (r *opReader) op() *Op {
	op := &Op{Name: *entry(r.Reader, r.file.OpNames, r.Uint(), "op")}
	parts := r.byte()
	op.Loc = r.Attr()
	if parts&hasAttrs != 0 {
		op.Attrs = r.Attr()
	}
	if parts&hasProperties != 0 {
		op.Properties = new(*entry(r.Reader, r.file.properties, r.Uint(), "set of properties"))
	}
	var resultTypes []*Entry
	if parts&hasResults != 0 {
		resultTypes = List(r.Reader, r.Type)
	}
	if parts&hasOperands != 0 {
		op.Operands = List(r.Reader, r.use)
	}
	if parts&hasSuccessors != 0 {
		List(r.Reader, r.Uint)
	}
	if parts&hasUseListOrders != 0 {
		r.skipUseListOrders(len(resultTypes))
	}
	if parts&hasRegions != 0 {
		op.Regions = r.regions()
	}
	for _, t := range resultTypes {
		op.Results = append(op.Results, r.define(t))
	}
	return op
}

func (r *opReader) skipUseListOrders(values int) {
	orders := 1
	if values > 1 {
		orders = r.Count()
	}
	for range orders {
		if values > 1 {
			r.Uint() // which value
		}
		uses, _ := r.flagged()
		for range r.count(uses) {
			r.Uint()
		}
	}
}

func (r *opReader) regions() [][]*Block {
	inner := *r
	if inner.levelsLeft--; inner.levelsLeft < 0 {
		r.Failf("regions nest deeper than the limit")
	}
	count, isolated := r.flagged()
	if isolated || r.values == nil {
		inner.values, inner.end = map[uint64]*Value{}, 0
	}
	if isolated && r.file.version >= withRegionSections {
		_, contents := r.section()
		inner.Reader = &contents
	}
	var regions [][]*Block
	for range inner.count(count) {
		regions = append(regions, inner.region())
	}
	return regions
}

// region numbers its values after all those of the regions around it.
func (r *opReader) region() (blocks []*Block) {
	count := r.Count()
	if count == 0 {
		return nil
	}
	inner := *r
	inner.next, inner.end = r.end, r.end+uint64(r.Count())
	for range count {
		blocks = append(blocks, inner.block())
	}
	for number := r.end; number < inner.next; number++ {
		delete(r.values, number)
	}
	return blocks
}
