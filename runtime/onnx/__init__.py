"""Converting a .pt2 program to ONNX, on PyTorch's exporter. Imports torch and onnxscript."""
