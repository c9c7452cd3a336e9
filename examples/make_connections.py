"""Makes synthetic_connections.csv for the guide to intrusion detectors. Every row is made up."""

import csv
from pathlib import Path

import numpy as np

# Rows of each kind of connection, and how far the detector's raw score sets it from normal.
KINDS = {"normal": (4000, 0.0), "dos": (500, 5.0), "probe": (300, 3.8), "r2l": (200, 1.9)}

random = np.random.default_rng(0)
with Path(__file__).with_name("synthetic_connections.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["actual", "risk"])
    for kind, (rows, distance) in KINDS.items():
        risks = 50 + 8 * random.normal(distance - 2, size=rows)
        writer.writerows([kind, round(risk, 1)] for risk in risks.tolist())
