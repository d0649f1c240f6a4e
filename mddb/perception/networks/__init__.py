"""Pretrained networks: fetching their weights, rebuilding them in ONNX, and running them."""
