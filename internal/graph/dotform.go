package graph

import "slices"

// A DotForm says what the operands of an [OpPackedDot] hold, and which follow the first two.
// A packed element that holds several terms has neighbours along the last axis K, the first in its low bits.
type DotForm uint8

// The forms.
const (
	// PlainDot has one term in each packed element. That may be a narrower float, if the first operand and the result are f32.
	PlainDot DotForm = iota
	// SparseDot is PlainDot with finite weights. It may skip the zeros among each [SparseTerms] terms of a row.
	SparseDot
	// PairedDot may take the first two of each [PairedTerms] f32 terms with one multiplication. It has two more
	// operands, which change no result. For each row [B..., M...] they are the sum of the products of those
	// pairs, or NaN to forbid it; and for each packed column, that sum negated.
	PairedDot
	// BFloatDot has DType f32 and two bf16 in each u32. The first operand holds the bits of bf16 too, as u16.
	BFloatDot
	// HalvesDot is an integer dot, as are all below. It has two terms in each u16 or u32.
	HalvesDot
	// ByteDot multiplies u8 by four i8 in each u32.
	ByteDot
	// SmallByteDot is ByteDot with weights within ±[SmallWeight].
	SmallByteDot
	// ShortSumDot is ByteDot with axes K of [blocks, terms], which may sum each half of a block's words in an i16.
	// Two more operands hold a number for each row and block, and for each panel and block:
	// the sums, and those of any pair, fit where the first is not the greater.
	ShortSumDot
	// SmallShortSumDot is ShortSumDot with weights within ±[SmallWeight].
	SmallShortSumDot
	// ZeroPointDot is SmallShortSumDot with two more operands: a scalar to take from
	// the first operand, and for each packed block and column the pair of its two halves' sums.
	ZeroPointDot
)

// SparseTerms is how many neighbouring terms a [SparseDot] searches at once.
const SparseTerms = 64

type dotFormInfo struct {
	name            string
	terms, operands int
}

var dotForms = []dotFormInfo{
	PlainDot:         {"plain", 1, 2},
	SparseDot:        {"sparse", 1, 2},
	PairedDot:        {"paired", 1, 4},
	BFloatDot:        {"bfloat", 2, 2},
	HalvesDot:        {"halves", 2, 2},
	ByteDot:          {"bytes", 4, 2},
	SmallByteDot:     {"small_bytes", 4, 2},
	ShortSumDot:      {"short_sums", 4, 4},
	SmallShortSumDot: {"small_short_sums", 4, 4},
	ZeroPointDot:     {"zero_point", 4, 6},
}

func (f DotForm) String() string { return dotForms[f].name }

func (p *parser) dotForm() DotForm {
	name := p.word()
	form := slices.IndexFunc(dotForms, func(info dotFormInfo) bool { return info.name == name })
	if form < 0 {
		p.failf("unknown form %q", name)
	}
	return DotForm(form)
}

// WordTerms returns how many terms of the sum each element of a packed dot's second operand holds.
func (a Attrs) WordTerms() int { return dotForms[a.Form].terms }

// IsPaired reports whether the node is a packed dot that may pair its terms.
func (n *Node) IsPaired() bool { return n.Form == PairedDot }

// IsBFloatDot reports whether the node is a packed dot of the bits of bf16 numbers.
func (n *Node) IsBFloatDot() bool { return n.Form == BFloatDot }

// HasSmallWeights reports whether the node is a dot of bytes whose weights are within ±[SmallWeight].
func (n *Node) HasSmallWeights() bool {
	return n.Form == SmallByteDot || n.Form == SmallShortSumDot || n.Form == ZeroPointDot
}

// HasShortSums reports whether the node is a dot of bytes that may sum its blocks in 16 bits.
func (n *Node) HasShortSums() bool {
	return n.Form == ShortSumDot || n.Form == SmallShortSumDot || n.Form == ZeroPointDot
}

// HasZeroPoint reports whether the node is a dot with short sums that takes a scalar from its first operand.
func (n *Node) HasZeroPoint() bool { return n.Form == ZeroPointDot }
