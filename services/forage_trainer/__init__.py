"""A job, not a server: it trains one model, exports it to ONNX, and promotes it if it wins."""
