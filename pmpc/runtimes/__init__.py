"""What computes a matcher's numbers: Keras, or graphs that were exported from it."""
