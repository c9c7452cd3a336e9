"""Small updates as in a training loop and, where there is a GPU, 100M labels on it."""

from functools import partial

import numpy as np
import torch
from torchmetrics.classification import MulticlassConfusionMatrix
from torchmetrics.functional.classification import multiclass_confusion_matrix

import unconfuse as uc
from benchmarks.harness import Job, Peer, predictions

BATCH = 256
UPDATES = 5000
GPU_ROWS = 100_000_000


def jobs():
    for classes in (10, 1000):
        columns = predictions(BATCH * UPDATES, classes)
        yield _updates("NumPy arrays", columns, classes, "cpu")
        yield _updates("CPU tensors", columns, classes, "cpu")
        if torch.cuda.is_available():
            yield _updates("GPU tensors", columns, classes, "cuda")
    if torch.cuda.is_available():
        for classes in (2, 10, 100, 1000):
            yield _on_gpu(classes)


def _agrees(ours, theirs):
    return np.array_equal(ours.to_numpy(), theirs.cpu().numpy())


def _updates(source, columns, classes, device):
    """Many updates and the result, so that whatever an update puts off is paid for."""
    tensors = list(
        zip(*(torch.tensor(one).to(device).split(BATCH) for one in columns), strict=True)
    )
    arrays = zip(*(np.split(one, UPDATES) for one in columns), strict=True)
    batches = list(arrays) if source == "NumPy arrays" else tensors

    def ours():
        accumulator = uc.Accumulator()
        for actual, predicted in batches:
            accumulator.update(actual, predicted)
        return accumulator.result()

    def theirs():
        metric = MulticlassConfusionMatrix(classes, validate_args=False).to(device)
        for actual, predicted in tensors:
            metric.update(predicted, actual)
        return metric.compute().cpu()

    name = f"{UPDATES:,} updates of {BATCH} rows, {classes:,} classes, {source}"
    return Job(name, ours, [Peer("torchmetrics, checks off", theirs, 4, _agrees)])


def _on_gpu(classes):
    actual, predicted = (torch.from_numpy(one).cuda() for one in predictions(GPU_ROWS, classes))

    def theirs(*, checks):
        # Copying the matrix waits for the GPU, as our side does.
        return multiclass_confusion_matrix(predicted, actual, classes, validate_args=checks).cpu()

    return Job(
        f"Matrix, 100M labels, {classes:,} classes, {torch.cuda.get_device_name()}",
        partial(uc.confusion_matrix, actual, predicted),
        [
            Peer("torchmetrics", partial(theirs, checks=True), 2, _agrees),
            Peer("torchmetrics, checks off", partial(theirs, checks=False), 2, _agrees),
        ],
    )
