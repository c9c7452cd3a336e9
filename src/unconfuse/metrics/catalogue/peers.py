"""Reading `Metric.peers`: "AUC, AUNU [macro]" is two names, and the second needs an average."""

import re
from typing import NamedTuple

from unconfuse.metrics.registry import Metric

TOOLS = {
    "sklearn": "scikit-learn",
    "pycm": "PyCM",
    "caret": "caret",
    "yardstick": "yardstick",
    "imblearn": "imbalanced-learn",
}
_ENTRY = re.compile(r"(?P<name>[^ ,\[][^,\[]*?)(?: \[(?P<how>[^]]+)\])?(?:,|$)")


class PeerName(NamedTuple):
    tool: str
    name: str
    #: The keyword that makes our metric equal theirs, such as `average="macro"` or `label=`.
    keyword: str


def peer_names(metric: Metric) -> list[PeerName]:
    return [
        PeerName(tool, entry["name"], _keyword(entry["how"] or ""))
        for tool in TOOLS
        for entry in _ENTRY.finditer(metric.peers.get(tool, ""))
    ]


def _keyword(how: str) -> str:
    return f'average="{how}"' if how and "=" not in how else how
