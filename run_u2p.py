"""Trains and evaluates an utterance-to-profile model: `python run_u2p.py --encoder=bilstm`."""

import sys

from pmpc.cli.train import u2p_main as main

if __name__ == "__main__":
    sys.exit(main())
