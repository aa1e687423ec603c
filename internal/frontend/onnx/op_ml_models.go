package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// postTransform is numbered as TreeEnsemble numbers it.
type postTransform int

const (
	postNone postTransform = iota
	postSoftmax
	postLogistic
	postSoftmaxZero
	postProbit
)

func (n *node) postTransform() postTransform {
	return choice(n, "post_transform", "NONE", map[string]postTransform{
		"NONE": postNone, "SOFTMAX": postSoftmax, "LOGISTIC": postLogistic, "SOFTMAX_ZERO": postSoftmaxZero, "PROBIT": postProbit,
	})
}

func (n *node) transform(scores *graph.Value, how postTransform) *graph.Value {
	switch how {
	case postNone:
		return scores
	case postSoftmax:
		return n.Softmax(scores, []int{1})
	case postLogistic:
		return n.Apply(graph.OpLogistic, scores)
	case postSoftmaxZero:
		return n.SoftmaxOfNonZero(scores, []int{1})
	case postProbit:
		return n.RoughProbit(scores)
	}
	n.Failf("attribute \"post_transform\" cannot be %d", how)
	return nil
}

// finalScores transforms scores, and gives them as float whatever the input was.
func (n *node) finalScores(scores *graph.Value) *graph.Value {
	return n.Convert(n.transform(scores, n.postTransform()), tensor.F32)
}

// bothScores gives two classes their scores from one column, as ONNX Runtime does; ONNX does not say how.
func (n *node) bothScores(score *graph.Value, isProbability bool) *graph.Value {
	switch how := n.postTransform(); {
	case how == postProbit:
		n.check(unsupported("PROBIT of one score for two classes"))
	case how == postLogistic:
		return n.finalScores(n.WithOpposite(score))
	case isProbability:
		return n.Convert(n.WithComplement(score), tensor.F32)
	}
	return n.Convert(n.WithOpposite(score), tensor.F32)
}

// classLabels returns a classifier's labels. Strings have become numbers by now, if they can.
func (n *node) classLabels() *tensor.Tensor {
	return n.requiredListAttribute("classlabels_ints", "classlabels_int64s", "classlabels_strings")
}

// classified returns the label of each row's class, and has the scores follow it.
func (n *node) classified(labels *tensor.Tensor, class, scores *graph.Value) *graph.Value {
	n.laterResults = []*graph.Value{scores}
	return n.Gather(n.flatConstant(labels), class)
}

func (n *node) bestClass(scores *graph.Value) *graph.Value {
	return n.ArgExtreme(graph.OpMax, scores, 1, false)
}

// classAbove returns 1 for the rows in which a column of scores exceeds a limit, and otherwise 0.
func (n *node) classAbove(score *graph.Value, limit float64) *graph.Value {
	return n.Convert(n.Squeeze(n.Apply(graph.OpLt, n.Like(score, limit), score), []int{1}), tensor.I32)
}

// matrix returns an attribute that has the given number of rows.
func (n *node) matrix(name string, dtype tensor.DType, rows int) *graph.Value {
	list := n.requiredListAttribute(name)
	if rows < 1 || list.Len() < rows || list.Len()%rows != 0 {
		n.Failf("attribute %q has %d values, which do not make %d rows", name, list.Len(), rows)
	}
	return n.Convert(n.Reshape(n.Constant(list), dim.Fixed(rows, list.Len()/rows)), dtype)
}

func (n *node) linearScores(targets int, intercepts string) *graph.Value {
	x := n.features()
	return n.perFeature(graph.OpAdd, n.DotRows(x, n.matrix("coefficients", x.DType, targets)), intercepts)
}

func linearRegressor(n *node) *graph.Value {
	return n.finalScores(n.linearScores(n.integer("targets", 1), "intercepts"))
}

func linearClassifier(n *node) *graph.Value {
	n.ignore("multi_class") // it says how the model was trained
	labels := n.classLabels()
	if labels.Len() == 2 && len(n.reals("intercepts")) == 1 {
		score := n.linearScores(1, "intercepts")
		return n.classified(labels, n.classAbove(score, 0), n.bothScores(score, true))
	}
	scores := n.linearScores(labels.Len(), "intercepts")
	return n.classified(labels, n.bestClass(scores), n.finalScores(scores))
}

// similarities applies the kernel function to each row and each of a number of support vectors.
func (n *node) similarities(count int) *graph.Value {
	x := n.features()
	vectors := n.matrix("support_vectors", x.DType, count)
	params := append(n.reals("kernel_params"), 0, 0, 0)
	gamma, offset, degree := params[0], params[1], params[2]
	affine := func() *graph.Value { return n.WithNumber(graph.OpAdd, n.Scale(n.DotRows(x, vectors), gamma), offset) }
	return choice(n, "kernel_type", "LINEAR", map[string]func() *graph.Value{
		"LINEAR":  func() *graph.Value { return n.DotRows(x, vectors) },
		"POLY":    func() *graph.Value { return n.Pow(affine(), n.Scalar(x.DType, degree)) },
		"RBF":     func() *graph.Value { return n.Apply(graph.OpExp, n.Scale(n.SquaredDistances(x, vectors), -gamma)) },
		"SIGMOID": func() *graph.Value { return n.Apply(graph.OpTanh, affine()) },
	})()
}

// scoresWithoutVectors serves a support vector machine that has none, and so is linear.
func (n *node) scoresWithoutVectors(targets int) *graph.Value {
	n.ignore("kernel_type", "kernel_params", "support_vectors")
	return n.linearScores(targets, "rho")
}

func svmRegressor(n *node) *graph.Value {
	var score *graph.Value
	if count := n.integer("n_supports", 0); count == 0 {
		score = n.scoresWithoutVectors(1)
	} else {
		near := n.similarities(count)
		score = n.perFeature(graph.OpAdd, n.DotRows(near, n.matrix("coefficients", near.DType, 1)), "rho")
	}
	if n.flag("one_class") {
		score = n.Apply(graph.OpSelect, n.Apply(graph.OpLt, n.Like(score, 0), score), n.Like(score, 1), n.Like(score, -1))
	}
	return n.finalScores(score)
}

func svmClassifier(n *node) *graph.Value {
	labels, counts, total := n.classLabels(), n.ints("vectors_per_class", nil), 0
	for _, count := range counts {
		if total += count; count < 0 || count > dim.MaxSize {
			n.Failf("a class cannot have %d vectors", count)
		}
	}
	if total == 0 {
		scores := n.scoresWithoutVectors(labels.Len())
		return n.classified(labels, n.bestClass(scores), n.finalScores(scores))
	}
	contests, near := nn.Contests{Builder: n.Builder, Classes: labels.Len()}, n.similarities(total)
	weights := n.matrix("coefficients", near.DType, labels.Len()-1)
	n.wantLength("vectors_per_class", len(counts), labels.Len())
	n.wantLength("rho", len(n.reals("rho")), contests.Count())
	n.RequireEqual(weights.Shape[1], near.Shape[1], "coefficients ", weights.Shape, " do not suit ", total, " vectors")
	scores := n.perFeature(graph.OpAdd, contests.Scores(near, weights, counts), "rho")
	class := n.bestClass(contests.Wins(scores))
	n.wantLength("prob_b", len(n.reals("prob_b")), len(n.reals("prob_a")))
	switch {
	case len(n.reals("prob_a")) > 0:
		against := n.perFeature(graph.OpAdd, n.perFeature(graph.OpMul, scores, "prob_a"), "prob_b")
		scores = contests.Probabilities(n.Apply(graph.OpLogistic, n.Apply(graph.OpNeg, against)))
	case labels.Len() == 2:
		return n.classified(labels, class, n.bothScores(scores, n.postTransform() != postNone))
	}
	return n.classified(labels, class, n.finalScores(scores))
}
