package main

import (
	"fmt"
	"image/color"

	"github.com/kovidgoyal/imaging"

	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	shortSide = 256 // after resizing
	side      = 224 // of the square in the middle, which the model sees

	// A small file can claim any size, and a thin image grows when it is resized.
	maxPixels = 250e6
	maxAspect = 100
)

// The mean and deviation of red, green and blue in ImageNet.
var (
	mean      = [3]float32{0.485, 0.456, 0.406}
	deviation = [3]float32{0.229, 0.224, 0.225}
)

// readImage gives a picture as the model was trained to see it: upright, resized, cropped and normalised.
func readImage(path string) (*tensor.Tensor, error) {
	size, _, err := imaging.OpenConfig(path)
	if err != nil {
		return nil, err
	}
	short, long := min(size.Width, size.Height), max(size.Width, size.Height)
	if short < 1 || long > maxPixels/short || long > maxAspect*short {
		return nil, fmt.Errorf("an image of %dx%d pixels is too large or too thin", size.Width, size.Height)
	}
	picture, err := imaging.Open(path, imaging.Backends(imaging.GO_IMAGE), imaging.AutoOrientation(true),
		imaging.ColorSpace(imaging.NO_CHANGE_OF_COLORSPACE), imaging.Background(color.White))
	if err != nil {
		return nil, err
	}
	upright := picture.Bounds().Size()
	picture = imaging.Resize(picture, upright.X*shortSide/short, upright.Y*shortSide/short, imaging.CatmullRom)
	square := imaging.CropCenter(picture, side, side)

	planes := make([]float32, 0, 3*side*side)
	for channel := range 3 {
		for pixel := range side * side {
			planes = append(planes, (float32(square.Pix[4*pixel+channel])/255-mean[channel])/deviation[channel])
		}
	}
	return tensor.FromSlice(planes, 1, 3, side, side)
}
