"""Where the official vectors are published."""

BASE_URL = "https://nlp.stanford.edu/data/"
HUB_URL = "https://huggingface.co/stanfordnlp/glove/resolve/main/"  # Stanford's too.
DEFAULT_RELEASE = "glove.42B.300d.zip"  # The one that Gu et al. used.

# File name -> SHA-256, at the first address.
RELEASES = {
    "glove.42B.300d.zip": "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
    "glove.840B.300d.zip": "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    "glove.6B.zip": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
}
