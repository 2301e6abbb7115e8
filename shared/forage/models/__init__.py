"""From published weights to a cached, 8-bit ONNX graph, without torch."""
