"""Trains and evaluates a context-to-persona model, BERT by default."""

import sys

from pmpc.cli.train import classifier_main as main

if __name__ == "__main__":
    sys.exit(main())
