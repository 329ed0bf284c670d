"""Building ONNX graphs from a checkpoint's weights."""
