module github.com/eyrie-ml/eyrie/examples/apps

go 1.27.0

require (
	github.com/eyrie-ml/eyrie v0.0.0
	github.com/kovidgoyal/imaging v1.9.0
	github.com/nlpodyssey/cybertron v0.2.1
	github.com/nlpodyssey/gotokenizers v0.2.0
	github.com/schollz/progressbar/v3 v3.19.1
	golang.org/x/sync v0.25.0
	golang.org/x/term v0.49.0
	golang.org/x/text v0.45.0
)

require (
	github.com/google/flatbuffers v26.12.11+incompatible // indirect
	github.com/kovidgoyal/go-parallel v1.1.1 // indirect
	github.com/kovidgoyal/go-shm v1.0.0 // indirect
	github.com/mitchellh/colorstring v0.0.0-20190213212951-d06e56a500db // indirect
	github.com/rivo/uniseg v0.4.7 // indirect
	github.com/rwcarlsen/goexif v0.0.0-20190401172101-9e8deecbddbd // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/image v0.49.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/eyrie-ml/eyrie => ../..
