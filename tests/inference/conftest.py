"""The coverage study lies in `benchmarks`, which is not installed."""

import sys

from support import ROOT

sys.path.append(str(ROOT))
