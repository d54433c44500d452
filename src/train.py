"""`python -m src.train ARGS` is `fewlabel train ARGS`."""

import sys

from fewlabel.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
