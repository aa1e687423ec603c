"""Cases in formats other than ONNX. Each exporter has a file with a list of them, EXPORTS, which race.py names."""
