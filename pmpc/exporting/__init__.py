"""Turns Keras models into ONNX graphs, which run without TensorFlow."""
