"""Times small models of seeded random shapes beside ONNX Runtime, to find what is slow outside the real models."""
