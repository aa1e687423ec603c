package onnx

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const ml = "ai.onnx.ml."

func mergedAttrs(all ...attrs) attrs {
	merged := attrs{}
	for _, a := range all {
		maps.Copy(merged, a)
	}
	return merged
}

func mustList[T tensor.Element](elements ...T) *tensor.Tensor {
	t, err := tensor.FromSlice(elements, len(elements))
	if err != nil {
		panic(err)
	}
	return t
}

// stumps are two trees. The first asks if feature 0 is at most 1, and the second is a leaf.
var stumps = attrs{
	"nodes_treeids": []int{0, 0, 0, 7}, "nodes_nodeids": []int{0, 1, 2, 0}, "nodes_featureids": []int{0, 0, 0, 0},
	"nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF", "LEAF"}, "nodes_values": []float64{1, 0, 0, 0},
	"nodes_truenodeids": []int{1, 0, 0, 0}, "nodes_falsenodeids": []int{2, 0, 0, 0},
}

func regressorWith(a attrs) attrs {
	return mergedAttrs(stumps, attrs{
		"target_treeids": []int{0, 0, 7}, "target_nodeids": []int{1, 2, 0}, "target_ids": []int{0, 0, 0}, "target_weights": []float64{1, 2, 10},
	}, a)
}

func classifierWith(a attrs) attrs {
	return mergedAttrs(stumps, attrs{
		"class_treeids": []int{0, 0}, "class_nodeids": []int{1, 2}, "class_ids": []int{0, 0}, "class_weights": []float64{.25, .75},
		"classlabels_int64s": []int{5, 7},
	}, a)
}

// ensembleWith is one tree: feature 1 is 3 or 8, or else feature 0 is below 0, or else neither.
func ensembleWith(a attrs) attrs {
	return mergedAttrs(attrs{
		"tree_roots": []int{0}, "nodes_featureids": []int{1, 0}, "nodes_modes": mustList[uint8](6, 1), "nodes_splits": mustList(0.0, 0.0),
		"membership_values": mustList(8, 3, math.NaN()), "n_targets": 2,
		"nodes_truenodeids": []int{0, 1}, "nodes_trueleafs": []int{1, 1}, "nodes_falsenodeids": []int{1, 2}, "nodes_falseleafs": []int{0, 1},
		"leaf_targetids": []int{0, 1, 1}, "leaf_weights": mustList(1.0, 2.0, 3.0),
	}, a)
}

func modeOfStump(mode string) []string { return []string{mode, "LEAF", "LEAF", "LEAF"} }

var (
	twoVectors   = attrs{"support_vectors": []float64{1, 0, 0, 2}, "coefficients": []float64{1, -.5}, "rho": []float64{.25}}
	twoClasses   = mergedAttrs(twoVectors, attrs{"vectors_per_class": []int{1, 1}, "classlabels_ints": []int{5, 7}})
	threeClasses = attrs{
		"support_vectors": []float64{1, 2, 3}, "coefficients": []float64{1, -1, -2, 3, 4, -5}, "rho": []float64{0, 1, 2},
		"vectors_per_class": []int{1, 1, 1}, "classlabels_ints": []int{5, 7, 9},
	}
)

func supportedBy(kernel string) attrs {
	return mergedAttrs(twoVectors, attrs{"n_supports": 2, "kernel_type": kernel, "kernel_params": []float64{.5, 1, 2}})
}

// gramsWith has the grams 2, 3, (2 3) and (3 2), counted in the opposite order.
func gramsWith(a attrs) attrs {
	return mergedAttrs(attrs{
		"pool_int64s": []int{2, 3, 2, 3, 3, 2}, "ngram_counts": []int{0, 2}, "ngram_indexes": []int{3, 2, 1, 0},
		"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 0, "mode": "TF", "weights": []float64{1, 2, 3, 4},
	}, a)
}

const aroundOne = "4x1xf32=0 1 2 nan"

var mlCases = []nodeCase{
	{ml + "ArrayFeatureExtractor", 13, nil, twoBy3 + "; 2x1xi64=2 0", "2x2xf32=3 1 6 4"},
	{ml + "ArrayFeatureExtractor", 13, nil, "3xi64=4 5 6; 1xi64=1", "1x1xi64=5"},
	{ml + "Binarizer", 13, attrs{"threshold": 1.5}, "3xi64=1 2 -3", "3xi64=0 1 0"},
	{ml + "FeatureVectorizer", 13, attrs{"inputdimensions": []int{2, 2}}, twoBy3 + "; 2x1xi64=7 8", "2x4xf32=1 2 7 0 4 5 8 0"},
	{ml + "Imputer", 13, attrs{"imputed_value_floats": []float64{7, 8}, "replaced_value_float": math.NaN()}, "2x2xf32=nan 0 1 nan", "2x2xf32=7 0 1 8"},
	{ml + "Imputer", 13, attrs{"imputed_value_int64s": []int{9}, "replaced_value_int64": -1}, "3xi32=0 -1 2", "3xi32=0 9 2"},
	{ml + "LabelEncoder", 13, attrs{"keys_int64s": []int{9, 1 << 60, -4, 9}, "values_int64s": []int{1, 2, 3, 4}}, "6xi64=-5 -4 0 9 1152921504606846976 1152921504606846977", "6xi64=-1 3 -1 4 2 -1"},
	{ml + "LabelEncoder", 13, attrs{"keys_floats": []float64{math.NaN(), 0, -1.5}, "values_floats": []float64{1, 2, 3}, "default_float": 7.0}, "4xf32=-0 nan -1.5 1.5", "4xf32=2 1 3 7"},
	{ml + "LabelEncoder", 13, attrs{"keys_tensor": mustList[int16](3), "values_tensor": mustList(.5), "default_tensor": mustList(2.0)}, "2xi16=3 4", "2xf64=.5 2"},
	{ml + "Normalizer", 13, nil, "2x2xf32=-4 2 -3 0", "2x2xf32=-2 1 -3 0"},
	{ml + "Normalizer", 13, attrs{"norm": "L1"}, "2xi64=-1 3", "2xf32=-.25 .75"},
	{ml + "Normalizer", 13, attrs{"norm": "L2"}, "2x2xf64=3 -4 0 0", "2x2xf32=.6 -.8 0 0"},
	{ml + "OneHotEncoder", 13, attrs{"cats_int64s": []int{4, 2}}, "3xf32=2 3 4", "3x2xf32=0 1 0 0 1 0"},
	{ml + "Scaler", 13, attrs{"offset": []float64{1, 2, 3}, "scale": []float64{2}}, twoBy3, "2x3xf32=0 0 0 6 6 6"},
	{ml + "ZipMap", 13, attrs{"classlabels_int64s": []int{}}, "0xf32=", "1x0xf32="},

	{"TfIdfVectorizer", 9, gramsWith(nil), "2x4xi32=2 3 3 2 9 2 9 3", "2x4xf32=1 1 2 2 0 0 1 1"},
	{"TfIdfVectorizer", 9, gramsWith(attrs{"max_skip_count": 1, "mode": "TFIDF"}), "4xi64=2 3 3 9", "4xf32=0 4 6 4"},
	{"TfIdfVectorizer", 9, gramsWith(attrs{"max_skip_count": 1, "min_gram_length": 2, "mode": "IDF"}), "4xi64=2 3 3 9", "4xf32=0 2 0 0"},
	{"TfIdfVectorizer", 9, gramsWith(nil), "0xi64=", "4xf32=0"},

	{ml + "LinearRegressor", 13, attrs{"targets": 2, "coefficients": []float64{1, 0, 0, 0, 1, 10}, "intercepts": []float64{.5, 0}}, twoBy3, "2x2xf32=1.5 32 4.5 65"},
	{ml + "LinearRegressor", 13, attrs{"coefficients": []float64{1}, "post_transform": "PROBIT"}, "2x1xf32=.25 .5", "2x1xf32=-.67457 0"},
	{ml + "LinearRegressor", 13, attrs{"targets": 3, "coefficients": []float64{1, 0, 2}, "post_transform": "SOFTMAX_ZERO"}, "1xf32=1", "1x3xf32=.26894 0 .73106"},
	{ml + "LinearClassifier", 13, attrs{"coefficients": []float64{1, 2}, "intercepts": []float64{0, 0}, "classlabels_ints": []int{5, 7}, "post_transform": "SOFTMAX"}, "2x1xf32=1 0", "2xi64=7 5; 2x2xf32=.26894 .73106 .5 .5"},
	{ml + "LinearClassifier", 13, attrs{"coefficients": []float64{1}, "intercepts": []float64{1}, "classlabels_ints": []int{5, 7}, "post_transform": "LOGISTIC"}, "2x1xi64=0 -1", "2xi64=7 5; 2x2xf32=.26894 .73106 .5 .5"},

	{ml + "SVMRegressor", 13, supportedBy("LINEAR"), "1x2xf32=1 2", "1x1xf32=-.75"},
	{ml + "SVMRegressor", 13, supportedBy("POLY"), "1x2xf32=1 2", "1x1xf32=-2"},
	{ml + "SVMRegressor", 13, supportedBy("RBF"), "1x2xf32=1 2", "1x1xf32=.082070"},
	{ml + "SVMRegressor", 13, supportedBy("SIGMOID"), "1x2xf32=1 2", "1x1xf32=.65762"},
	{ml + "SVMRegressor", 13, attrs{"coefficients": []float64{2}, "rho": []float64{-3}, "one_class": 1}, "2x1xf32=1 2", "2x1xf32=-1 1"},
	{ml + "SVMClassifier", 13, twoClasses, "2x2xf32=1 2 1 0", "2xi64=7 5; 2x2xf32=.75 -.75 -1.25 1.25"},
	{ml + "SVMClassifier", 13, threeClasses, "2x1xf32=1 -1", "2xi64=9 5; 2x3xf32=-1 -2 -5 1 4 9"},
	// These are ONNX Runtime's probabilities.
	{ml + "SVMClassifier", 13, mergedAttrs(threeClasses, attrs{"prob_a": []float64{-1, -.5, -.25}, "prob_b": []float64{0, .1, .2}}), "2x1xf32=1 -1", "2xi64=9 5; 2x3xf32=0.15302 0.18934 0.65765 0.67514 0.25722 0.06764"},

	{ml + "TreeEnsembleRegressor", 13, regressorWith(nil), aroundOne, "4x1xf32=11 11 12 12"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(nil), "0x1xf64=", "0x1xf32="},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_missing_value_tracks_true": []int{1, 0, 0, 0}}), aroundOne, "4x1xf32=11 11 12 11"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_modes": modeOfStump("BRANCH_LT")}), aroundOne, "4x1xf32=11 12 12 12"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_modes": modeOfStump("BRANCH_GTE")}), aroundOne, "4x1xf32=12 11 11 12"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_modes": modeOfStump("BRANCH_GT")}), aroundOne, "4x1xf32=12 12 11 12"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_modes": modeOfStump("BRANCH_EQ")}), aroundOne, "4x1xf32=12 11 12 12"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_modes": modeOfStump("BRANCH_NEQ")}), aroundOne, "4x1xf32=11 12 11 11"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"aggregate_function": "AVERAGE", "base_values": []float64{100}}), "1xi64=2", "1x1xf32=106"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"aggregate_function": "MIN", "n_targets": 2}), "1xf32=2", "1x2xf32=2 0"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"aggregate_function": "MAX"}), "1xf32=2", "1x1xf32=10"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_values": []float64{}, "nodes_values_as_tensor": mustList(.1, 0, 0, 0)}), "2x1xf64=.1 .100000000001", "2x1xf32=11 12"},
	{ml + "TreeEnsembleClassifier", 13, classifierWith(nil), "2x1xf32=1 2", "2xi64=5 7; 2x2xf32=.75 .25 .25 .75"},
	{ml + "TreeEnsembleClassifier", 13, classifierWith(attrs{"class_weights": []float64{-1, .25}}), "2x1xf32=1 2", "2xi64=5 7; 2x2xf32=1 -1 -.25 .25"},
	{ml + "TreeEnsembleClassifier", 13, classifierWith(attrs{"class_weights": []float64{-2, 0}, "base_values": []float64{1}, "post_transform": "LOGISTIC"}), "2x1xf32=1 2", "2xi64=5 7; 2x2xf32=.73106 .26894 .26894 .73106"},
	{ml + "TreeEnsembleClassifier", 13, classifierWith(attrs{"class_ids": []int{1, 1}}), "2x1xf32=1 2", "2xi64=5 7; 2x2xf32=0 .25 0 .75"},
	{ml + "TreeEnsembleClassifier", 13, classifierWith(attrs{"class_ids": []int{2, 0}, "classlabels_int64s": []int{5, 7, 9}}), "2x1xf32=1 2", "2xi64=9 5; 2x3xf32=0 0 .25 .75 0 0"},
	{ml + "TreeEnsemble", 13, ensembleWith(nil), "5x2xf64=0 3 0 8 -1 5 0 5 nan nan", "5x2xf64=1 0 1 0 0 2 0 3 0 3"},
	{ml + "TreeEnsemble", 13, ensembleWith(attrs{"post_transform": 2, "nodes_missing_value_tracks_true": []int{1, 0}}), "1x2xf32=0 nan", "1x2xf32=.73106 .5"},
}

var mlFaults = []nodeCase{
	{"TfIdfVectorizer", 9, gramsWith(attrs{"ngram_counts": []int{0, 1}}), "1xi64=2", "not grams of length 2"},
	{ml + "ArrayFeatureExtractor", 13, nil, twoBy3 + "; 1xi64=3", "out of range"},
	{ml + "LabelEncoder", 13, attrs{"keys_int64s": []int{1}, "values_int64s": []int{1, 2}}, "i64=0", "1 keys but 2 values"},
	{ml + "LinearRegressor", 13, attrs{"targets": 2, "coefficients": []float64{1, 2, 3}}, twoBy3, "do not make 2 rows"},
	{ml + "OneHotEncoder", 13, attrs{"cats_int64s": []int{4, 2}, "zeros": 0}, "2xi64=2 3", "out of range"},
	{ml + "Scaler", 13, attrs{"offset": []float64{1, 2}}, twoBy3, "does not suit"},
	{ml + "SVMClassifier", 13, mergedAttrs(threeClasses, attrs{"rho": []float64{0}}), "1xf32=0", `"rho" has 1 values, want 3`},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_truenodeids": []int{0, 0, 0, 0}}), aroundOne, "cycle"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_truenodeids": []int{3, 0, 0, 0}}), aroundOne, "tree 0 has no node 3"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_nodeids": []int{0, 1, 1, 0}}), aroundOne, "node 1 twice"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"nodes_featureids": []int{1, 0, 0, 0}}), aroundOne, "read feature 1"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"target_ids": []int{0, 1, 0}}), aroundOne, "votes for target 1"},
	{ml + "TreeEnsembleRegressor", 13, regressorWith(attrs{"target_treeids": []int{0}}), aroundOne, "has 1 values, want 3"},
	{ml + "TreeEnsemble", 13, ensembleWith(attrs{"nodes_falseleafs": []int{0, 0}}), "2xf32=0", "node 2, but there are 2"},
	{ml + "TreeEnsemble", 13, ensembleWith(attrs{"nodes_trueleafs": []int{1, 0}}), "2xf32=0", "cycle"},
	{ml + "TreeEnsemble", 13, ensembleWith(attrs{"nodes_modes": mustList[uint8](6, 6)}), "2xf32=0", "no set for node 1"},
}

func exportedClassifier(labels attrs, labelType any) *onnxtest.Model {
	classifier := classifierWith(nil)
	delete(classifier, "classlabels_int64s")
	return onnxtest.New(13).Input("x", tensor.F32, "n", 1).
		Node(ml+"TreeEnsembleClassifier", "x", "class scores", mergedAttrs(classifier, labels)).
		Node("Cast", "class", "label", attrs{"to": labelType}).
		Node(ml+"ZipMap", "scores", "map", labels).Node("Identity", "map", "chances", nil).Output("label", "chances")
}

func TestLabelsBecomeOutputs(t *testing.T) {
	const scores, texts = "2x2xf32=.75 .25 .25 .75", "2x3xu8=110 111 0 121 101 115"
	x := literal(t, "2x1xf32=1 2")
	got, err := evaluate(exportedClassifier(attrs{"classlabels_int64s": []int{5, 7}}, tensor.I64), frontend.Options{}, x)
	checkResults(t, got, err, "2xi64=5 7", scores, "2xi64=5 7")

	named := exportedClassifier(attrs{"classlabels_strings": []string{"no", "yes"}}, stringType)
	got, err = evaluate(named, frontend.Options{}, x)
	checkResults(t, got, err, "2xi64=0 1", scores, texts, texts)
	if names := mustImport(t, named).Funcs[0].Outputs; !slices.Equal(names, []string{"label", "chances", "label.labels", "chances.labels"}) {
		t.Errorf("the outputs are %q", names)
	}
}

// The position of "7" among the labels is not the number 7.
func TestStringLabelsAreNotComputedWith(t *testing.T) {
	_, err := evaluate(exportedClassifier(attrs{"classlabels_strings": []string{"5", "7"}}, tensor.I64), frontend.Options{})
	if checkError(t, err, "TreeEnsembleClassifier", "strings"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
}
