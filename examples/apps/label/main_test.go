package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
	"github.com/eyrie-ml/eyrie/tensor"
)

func read(t *testing.T, content []byte) (*tensor.Tensor, error) {
	path := filepath.Join(t.TempDir(), "image")
	peer.Must(0, os.WriteFile(path, content, 0o600))
	return readImage(path)
}

func TestAPhotographIsTurnedUpright(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 96, 64))
	draw.Draw(picture, image.Rect(0, 0, 48, 64), image.NewUniform(color.White), image.Point{}, draw.Src)
	var file bytes.Buffer
	peer.Must(0, jpeg.Encode(&file, picture, nil))
	// Orientation 6 says that the left of the stored picture is its top.
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	pixels := peer.Must(read(t, slices.Insert(file.Bytes(), 2, []byte(exif)...)))

	topRight, bottomLeft := pixels.Float(side-1), pixels.Float((side-1)*side)
	if white, black := (1-0.485)/0.229, -0.485/0.229; math.Abs(topRight-white) > 0.02 || math.Abs(bottomLeft-black) > 0.02 {
		t.Errorf("the corners' reds are %v and %v, want %v and %v", topRight, bottomLeft, white, black)
	}
}

func TestBadImages(t *testing.T) {
	var thin bytes.Buffer
	peer.Must(0, png.Encode(&thin, image.NewGray(image.Rect(0, 0, 5000, 1))))
	for want, content := range map[string][]byte{"too thin": thin.Bytes(), "EOF": thin.Bytes()[:20], "format": []byte("plain text")} {
		if _, err := read(t, content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

// Decoders and resizers round differently, so the pixels are compared in levels out of 255.
func TestLabelsMatchTransformers(t *testing.T) {
	folder := peer.Exported(t, "resnet-50")
	type photo struct {
		Path           string
		Pixels, Logits []float32
	}
	for _, want := range peer.Ask[photo](t, "label", t.TempDir()) {
		pixels, levels := peer.Must(readImage(want.Path)), 0.0
		for i, x := range want.Pixels {
			levels += math.Abs(pixels.Float(i)-float64(x)) * 255 * float64(deviation[i/(side*side)]) / float64(pixels.Len())
		}
		got, class := app.Best(peer.Must(classify(t.Context(), folder, pixels)), 5), app.Best(want.Logits, 5)
		if t.Logf("%s: off by %.2f levels on average; classes %v, want %v", filepath.Base(want.Path), levels, got, class); !(levels < 1) || got[0] != class[0] {
			t.Fail()
		}
	}
}
