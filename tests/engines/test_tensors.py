"""The device code, on the CPU always and on a GPU where there is one, against NumPy's tally."""

import numpy as np
import pytest
from engines.tallies import assert_same, cells
from support import need

import unconfuse as uc
from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.grid import grid_of
from unconfuse.count.request import Request
from unconfuse.tally.declared import Declared

torch = need("torch")

from unconfuse.count.arrays import tensors  # noqa: E402

NAN = float("nan")
random = np.random.default_rng(3)


@pytest.fixture(params=["cpu", *(["cuda"] if torch.cuda.is_available() else [])])
def device(request):
    return request.param


def draw(values, dtype=None, shape=5000):
    return np.array(values, dtype)[random.integers(0, len(values), shape)]


def sent(request, device):
    def send(values):
        is_numbers = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
        return torch.from_numpy(values).to(device) if is_numbers else values

    return Request(
        {name: send(values) for name, values in request.keys.items()},
        {name: send(values) for name, values in request.scores.items()},
        send(request.counts),
        send(request.weights),
        request.declared,
    )


def pair(values, dtype=None, shape=5000):
    return {name: draw(values, dtype, shape) for name in ("actual", "predicted")}


SCORES = draw([*np.arange(-3, 14) / 10, NAN, np.inf, -np.inf, -0.0], np.float32)
REQUESTS = {
    "two classes": Request(pair([0, 1])),
    "one class": Request(pair([7])),
    "booleans": Request(pair([False, True])),
    "booleans against floats": Request(pair([0.0, 1.0], "f4") | {"predicted": draw([False, True])}),
    "a thousand classes": Request(pair(range(1000), shape=30_001)),
    "negative": Request(pair([-100, -1, 0, 3])),
    "the ends of int8": Request(pair([-128, 0, 127], "i1")),
    "the ends of int64": Request(pair([-(2**63), 0, 2**63 - 1])),
    "near 2**62": Request(pair([2**62, 2**62 + 1, 2**62 + 5])),
    "sparse": Request(pair([3, 10**6, 10**12])),
    "unsigned": Request(pair([0, 2**64 - 1], "u8") | {"predicted": draw([0, 65535], "u2")}),
    "masks": Request(pair([0, 19, 255], "u1", (3, 40, 50)), weights=random.random((3, 40, 50))),
    "floats with NaN": Request(pair([0.0, -0.0, 0.1, NAN, -NAN], "f4")),
    "weights": Request(pair(range(5)), weights=random.random(5000, "f4")),
    "counts": Request(pair(range(5)), counts=draw([0, 1, 2**40 + 1]), weights=draw([0, 2, 3])),
    "no counts above zero": Request(pair([0, 1]), counts=draw([0])),
    "groups of text": Request(pair([0, 1]) | {"group:g": draw(["a", "b", None], object).tolist()}),
    "many wide keys": Request(
        pair([0, 1]) | {f"model:{model}": draw(range(0, 10**7, 997)) for model in range(7)}
    ),
    "scores": Request({"actual": draw([0, 1])}, {"score": SCORES}, weights=random.random(5000)),
    "a grid": Request(
        {"actual": draw([0, 1])},
        {"model:a": SCORES, "model:b": SCORES.astype("f8").round(1)},
        declared=Declared(grid=grid_of(11), lower_is_positive=("model:b",)),
    ),
    "no rows": Request(pair([0], shape=0)),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_the_device_gives_numpys_tally(name, device, monkeypatch):
    monkeypatch.setattr(tensors, "_BLOCK", 1999)
    request = REQUESTS[name]
    assert_same(tensors.count_tensors(sent(request, device), device), count_rows(request))


def test_a_cell_of_more_rows_than_float32_counts(device):
    labels = torch.ones(2**24 + 3, dtype=torch.uint8, device=device)
    tally = tensors.count_tensors(Request({"actual": labels, "predicted": labels}), device)
    assert cells(tally) == {(1, 1): [2**24 + 3]}


def test_each_cell_of_the_largest_table_is_its_own(device):
    cells = torch.arange(2**24, device=device)
    keys = {"actual": cells // 4096 + 2**31, "predicted": (cells % 4096).int() - 7}
    tally = tensors.count_tensors(Request(keys), device)
    assert (len(tally.measures.rows), tally.measures.rows.max()) == (2**24, 1)


def test_strided_half_precision_and_gradients(device):
    actual = torch.tensor([[0, 1, 1], [1, 0, 1]], device=device).T
    predicted = torch.tensor([[0.0, 1], [1, 1], [0, 1]], device=device, requires_grad=True)
    request = Request({"actual": actual.unsqueeze(0), "predicted": predicted.bfloat16()})
    assert cells(tensors.count_tensors(request, device)) == {
        (0, 0): [1],
        (0, 1): [1],
        (1, 0): [1],
        (1, 1): [3],
    }


@pytest.mark.parametrize("name", ["negative", "sparse", "masks", "counts", "a grid"])
def test_only_cells_reach_the_host(name, device, monkeypatch):
    request, copied = sent(REQUESTS[name], device), []
    for method in ("numpy", "tolist"):

        def spy(tensor, original=getattr(torch.Tensor, method)):  # noqa: B008
            copied.append(tensor.numel())
            return original(tensor)

        monkeypatch.setattr(torch.Tensor, method, spy)
    tally = tensors.count_tensors(request, device)
    assert 0 < max(copied) <= max(4, len(tally.measures.rows)) < 100


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (Request(pair([0, 1], shape=3) | {"predicted": draw([0], shape=4)}), "has 3 rows"),
        (Request(pair([0], shape=(4, 6)) | {"predicted": draw([0], shape=(6, 4))}), "shape"),
        (Request(dict.fromkeys(("actual", "predicted"), np.eye(3))), "one-hot"),
        (Request(pair([0, 1], shape=2), weights=np.array([1, NAN])), "finite weight"),
        (Request(pair([0, 1], shape=2), weights=np.array([1, -1])), "finite weight"),
        (Request(pair([0, 1], shape=2), counts=np.array([1, 0.5])), "whole number"),
        (Request(pair([0], shape=3), counts=np.full(3, 2**62)), "64 bits"),
    ],
)
def test_bad_input_is_refused(request_, words, device):
    with pytest.raises(uc.InputError, match=words):
        tensors.count_tensors(sent(request_, device), device)


def test_public_functions_take_tensors(device):
    actual = torch.tensor([19, 255, 0, 0], dtype=torch.uint8, device=device)
    cm = uc.confusion_matrix(actual, torch.tensor([19, 0, 0, 19], device=device), ignore=255)
    assert (cm.labels, cm.to_numpy().tolist()) == ([0, 19], [[1, 1], [0, 1]])
    score = torch.tensor([0.9, 0.4, 0.5, 0.1], device=device)
    assert uc.sweep([1, 1, 0, 0], score).roc_auc() == 0.75
    with pytest.raises(uc.InputError, match="scores"):
        uc.confusion_matrix(actual > 0, score)


def test_deterministic_mode_is_no_obstacle(device):
    torch.use_deterministic_algorithms(True)
    try:
        for name in ("two classes", "a thousand classes", "weights", "scores"):
            tally = tensors.count_tensors(sent(REQUESTS[name], device), device)
            assert_same(tally, count_rows(REQUESTS[name]))
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("labels", [None, range(4)])
def test_an_accumulator_copies_its_batches(device, labels):
    accumulator = uc.Accumulator(labels=labels, ignore=-100)
    actual, predicted = (torch.empty(3, dtype=torch.int64, device=device) for _ in range(2))
    for rows in ([[0, 1, -100], [0, 2, 0]], [[3, 1, 1], [3, 1, 2]]):
        actual[:], predicted[:] = torch.tensor(rows)
        accumulator.update(actual, predicted)
    accumulator.update([0], np.array([3]))
    assert accumulator.result().to_numpy().tolist() == [
        [1, 0, 0, 1],
        [0, 1, 2, 0],
        [0, 0, 0, 0],
        [0, 0, 0, 1],
    ]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_logits_of_masks(device, dtype):
    logits = random.integers(0, 4, (2, 5, 6, 7)).astype("f4")
    logits[1, 2, 3, 4] = NAN
    actual = draw([0, 1, 2, 3, 4, 255], "u1", (2, 6, 7))
    actual[1, 3, 4] = 2
    ours, theirs = (uc.Accumulator(scores=True, ignore=255, missing="wrong") for _ in range(2))
    on_device = torch.tensor(logits, device=device, dtype=dtype, requires_grad=True)
    ours.update(torch.from_numpy(actual).to(device), on_device)
    ours.update(actual, on_device)
    theirs.update(actual, logits, counts=np.full(actual.shape, 2))
    assert ours.result() == theirs.result()
    assert ours.top_k_accuracy(2) == theirs.top_k_accuracy(2)


class WithoutFloat64(torch.overrides.TorchFunctionMode):
    """Refuses to make a float64 tensor, as Apple's MPS does."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if getattr(result, "dtype", None) == torch.float64:
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
        return result


@pytest.mark.parametrize(
    "request_",
    [
        REQUESTS["weights"],
        REQUESTS["counts"],
        Request({"actual": draw([0, 1])}, {"score": SCORES}, declared=Declared(grid=grid_of(11))),
        Request({"actual": draw([0, 1])}, {"score": SCORES.tolist()}),
    ],
    ids=["weights", "counts", "a grid", "a list of scores"],
)
def test_a_device_without_float64(request_):
    on_device = sent(request_, "cpu")
    with WithoutFloat64():
        tally = tensors.count_tensors(on_device, "cpu")
    assert_same(tally, count_rows(request_))


def test_masks_take_one_id_each(device):
    keys = pair([0, 1, 2], "u1", (3, 4, 5))
    by_cell = count_rows(Request(keys | {"cluster": np.repeat([9, 7, 9], 20).reshape(3, 4, 5)}))
    for ids in ([9, 7, 9], np.array([9, 7, 9])):
        tally = tensors.count_tensors(sent(Request(keys | {"cluster": ids}), device), device)
        assert_same(tally, by_cell)
        assert tally.origin.masks == ((4, 5),)


def test_a_list_of_tensors_that_require_gradients(device):
    rows = torch.tensor([[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]], device=device, requires_grad=True)
    assert uc.sweep([0, 1, 1], list(rows[:, 1])).roc_auc() == 1
    assert uc.sweep([0, 1, 1], list(rows)).accuracy() == 2 / 3
    assert uc.confusion_matrix([0, 1, 1], list(rows[:, 1].round())).accuracy() == 2 / 3
    accumulator = uc.Accumulator(scores=True)
    accumulator.update([0, 1, 1], list(rows.bfloat16()))
    assert accumulator.result().accuracy() == 2 / 3
