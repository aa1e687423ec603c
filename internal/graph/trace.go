package graph

// Trace returns what build makes of new parameters, and adds none of it to the current block. Unlike
// other blocks, the result may use any value so far. It serves to be looked at and built again in another form.
func (b *Builder) Trace(params []Type, build func(params []*Value) []*Value) *Block {
	d := b.nest(func() []*Value {
		values := make([]*Value, len(params))
		for i, t := range params {
			values[i] = b.Param(t)
		}
		return build(values)
	})
	d.removeDead()
	d.Params = d.Params[:len(params)] // Any that build adds stand for values from outside.
	return &d.Block
}
