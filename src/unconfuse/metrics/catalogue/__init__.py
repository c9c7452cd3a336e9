"""The statistics that other tools offer. Importing this package registers them."""

from unconfuse.metrics import boxes, core, low_fpr, multilabel, scores
from unconfuse.metrics.catalogue import (
    agreement,
    association,
    balance,
    counts,
    information,
    ordinal,
    overlap,
    rates,
    uncertainty,
)

#: The heading of each module's metrics, in the order that lists show them.
THEMES = {
    core.__name__: "Also common",
    scores.__name__: "From scores, before any threshold",
    low_fpr.__name__: "From scores, before any threshold",
    multilabel.__name__: "Several labels to a row",
    boxes.__name__: "Object detection",
    counts.__name__: "Counts",
    rates.__name__: "More rates of one class",
    overlap.__name__: "Precision with recall",
    balance.__name__: "Recall with specificity",
    agreement.__name__: "Agreement beyond chance",
    ordinal.__name__: "Ordered classes",
    association.__name__: "Association",
    information.__name__: "Information",
    uncertainty.__name__: "Standard errors and tests",
}
