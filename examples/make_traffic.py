"""Makes synthetic_traffic.csv for the guide to intrusion detectors. Every row is made up."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

START, DAYS, DAY = datetime(2025, 3, 3), 28, 86_400
NORMAL_A_DAY = 150
# From this day on, normal traffic looks riskier to the detector.
SHIFT_DAY = 21
# For each kind of attack: its incidents, the rows of each, and how far they lie from normal.
KINDS = {"dos": (4, 200, 5.0), "probe": (8, 10, 2.0), "r2l": (12, 3, 0.8)}

random = np.random.default_rng(0)
rows = []
for second in random.integers(0, DAYS * DAY, DAYS * NORMAL_A_DAY).tolist():
    rows.append((second, "normal", 0.9 * (second >= SHIFT_DAY * DAY), ""))
for kind, (incidents, size, distance) in KINDS.items():
    for number, start in enumerate(random.integers(0, DAYS * DAY - 3600, incidents).tolist(), 1):
        rows += [(start + 30 * row, kind, distance, f"{kind}-{number}") for row in range(size)]
with Path(__file__).with_name("synthetic_traffic.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["time", "actual", "risk", "incident"])
    for second, kind, distance, incident in sorted(rows):
        time = (START + timedelta(seconds=second)).isoformat()
        writer.writerow([time, kind, round(50 + 8 * random.normal(distance - 2), 1), incident])
