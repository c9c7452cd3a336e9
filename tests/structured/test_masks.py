"""Folders of PNG masks, against scikit-learn on the same pixels."""

import csv
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

import unconfuse as uc

COLOURS = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0], [0, 0, 128]], np.uint8)
RANDOM = np.random.default_rng(0)
ACTUAL = RANDOM.integers(0, 4, (8, 6, 4)).astype(np.uint8)
PREDICTED = np.where(RANDOM.random(ACTUAL.shape) < 0.7, ACTUAL, ACTUAL[::-1])
MATRIX = metrics.confusion_matrix(ACTUAL.ravel(), PREDICTED.ravel()).tolist()


def palette(mask):
    image = Image.fromarray(mask)
    image.putpalette(COLOURS.ravel().tolist())
    return image


def coloured(mask):
    return Image.fromarray(COLOURS[mask])


def write(folder, masks, image=Image.fromarray):
    folder.mkdir(parents=True, exist_ok=True)
    for at, mask in enumerate(masks):
        image(mask).save(folder / f"{at}.png")
    return folder


def png(width, height, bits, rows):
    """A greyscale file, of a kind that Pillow does not write."""
    header = struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks
    )


@pytest.fixture
def folders(tmp_path):
    return write(tmp_path / "predicted", PREDICTED), write(tmp_path / "labels", ACTUAL)


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray,
        palette,
        lambda mask: Image.fromarray(mask.astype(np.uint16)),
        lambda mask: Image.fromarray(mask).convert("LA"),
        lambda mask: Image.fromarray(mask).convert("RGB"),
        lambda mask: Image.fromarray(mask).convert("RGBA"),
    ],
)
def test_each_kind_of_png_gives_its_numbers(folders, image):
    predicted, labels = folders
    write(labels, ACTUAL, image)
    (labels / "._0.png").write_text("not an image")
    (labels / "README.txt").write_text("not an image")
    assert uc.read(predicted, truth=labels).to_numpy().tolist() == MATRIX


def test_greys_of_two_bits_are_not_stretched(tmp_path):
    (tmp_path / "truth.png").write_bytes(png(4, 1, 2, bytes([0, 0b00011011])))
    Image.fromarray(np.arange(4, dtype=np.uint8)[None]).save(tmp_path / "found.png")
    assert uc.read(tmp_path / "found.png", truth=tmp_path / "truth.png").accuracy() == 1


def test_colours_are_classes_or_are_mapped(folders, command, tmp_path):
    predicted, labels = folders
    write(labels, ACTUAL, coloured)
    assert "--map" in command("report", predicted, "--truth", labels).err
    names = ["#000000", "#800000", "#008000", "#000080"]
    (tmp_path / "map.csv").write_text("".join(f"{one},{at}\n" for at, one in enumerate(names)))
    mapped = uc.read(predicted, truth=labels, relabel=tmp_path / "map.csv")
    assert mapped.to_numpy().tolist() == MATRIX
    write(predicted, PREDICTED, coloured)
    assert uc.read(predicted, truth=labels, labels=names).to_numpy().tolist() == MATRIX


def test_each_mask_is_a_cluster(folders):
    from_arrays = uc.confusion_matrix(ACTUAL, PREDICTED, clusters=range(len(ACTUAL)))
    found = uc.read(folders[0], truth=folders[1]).interval("miou")
    assert found[:3] == pytest.approx(from_arrays.interval("macro.jaccard")[:3])


def test_miou_and_dice_are_means_over_classes(folders, command):
    pixels = ACTUAL.ravel(), PREDICTED.ravel()
    miou, dice = (f(*pixels, average="macro") for f in (metrics.jaccard_score, metrics.f1_score))
    cm = uc.read(folders[0], truth=folders[1])
    assert (cm.metric("mIoU"), cm.metric("dice")) == pytest.approx((miou, dice))
    assert cm.metric("dice", 2) == pytest.approx(metrics.f1_score(*pixels, average=None)[2])
    flags = "--metrics", "miou,dice", "--require", f"miou>={miou + 0.001}"
    run = command("report", folders[0], "--truth", folders[1], *flags)
    assert run.status == 1
    assert f"Macro IoU {miou:.3f}" in run.prose
    assert f"Macro Dice {dice:.3f}" in run.prose


def test_the_dice_of_black_and_white_masks_is_that_of_white(tmp_path):
    actual, predicted = (np.uint8(255) * (one == 1) for one in (ACTUAL, PREDICTED))
    cm = uc.read(write(tmp_path / "p", predicted), truth=write(tmp_path / "a", actual))
    pixels = actual.ravel(), predicted.ravel()
    assert cm.metric("dice") == pytest.approx(metrics.f1_score(*pixels, pos_label=255))
    assert cm.metric("miou") == pytest.approx(metrics.jaccard_score(*pixels, average="macro"))
    with pytest.raises(uc.InputError, match="255"):
        uc.read(write(tmp_path / "p", predicted > 0), truth=tmp_path / "a")


def test_void_pixels_are_ignored(folders):
    write(folders[1], np.where(ACTUAL == 3, 255, ACTUAL))
    cm = uc.read(folders[0], truth=folders[1], ignore=255)
    assert cm.n == np.count_nonzero(ACTUAL != 3)


def test_folders_within_folders(tmp_path):
    for side, masks in (("p", PREDICTED), ("a", ACTUAL)):
        write(tmp_path / side / "aachen", masks[:4])
        write(tmp_path / side / "bremen", masks[4:])
    assert uc.read(tmp_path / "p", truth=tmp_path / "a").to_numpy().tolist() == MATRIX


def test_a_mask_with_no_prediction(folders):
    predicted, labels = folders
    (predicted / "7.png").unlink()
    with pytest.raises(uc.InputError, match=r"7\.png.*missing='drop'"):
        uc.read(predicted, truth=labels)
    right = np.count_nonzero(ACTUAL[:7] == PREDICTED[:7])
    assert uc.read(predicted, truth=labels, missing="drop").accuracy() == right / ACTUAL[:7].size
    assert uc.read(predicted, truth=labels, missing="wrong").accuracy() == right / ACTUAL.size


def test_compare_and_errors(folders, command, tmp_path):
    predicted, labels = folders
    perfect, errors = write(tmp_path / "perfect", ACTUAL), tmp_path / "errors.csv"
    flags = "--truth", labels, "--metrics", "miou", "--errors", errors
    assert "perfect is better than predicted in macro IoU" in (
        command("compare", predicted, perfect, *flags).prose
    )
    with errors.open(newline="") as file:
        pixels = sum(int(row["pixels"]) for row in csv.DictReader(file) if row["mask"] == "2")
    assert pixels == np.count_nonzero(ACTUAL[2] != PREDICTED[2])


def test_no_output_replaces_a_mask(folders, command):
    mask = folders[1] / "3.png"
    before = mask.read_bytes()
    assert command("report", folders[0], "--truth", folders[1], "-o", mask).status == 2
    assert mask.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: Image.fromarray(ACTUAL[0].T).save(file), "is 6 by 4 pixels, but"),
        (lambda file: file.rename(file.with_name("0_pred.png")), "no mask of the same name"),
        (lambda file: file.write_bytes(file.read_bytes()[:50]), "not a whole PNG file"),
        (lambda file: Image.fromarray(ACTUAL[0]).save(file, "JPEG"), "not a whole PNG file"),
        (lambda file: file.write_bytes(png(50_000, 50_000, 8, b"")), "the limit"),
        (lambda file: Image.new("RGBA", (4, 6)).save(file), "transparent"),
        (
            lambda file: Image.frombytes("RGB", (30, 30), RANDOM.bytes(2700)).save(file),
            "more than 256 colours",
        ),
    ],
)
def test_bad_masks(folders, command, spoil, message):
    spoil(folders[0] / "0.png")
    run = command("report", folders[0], "--truth", folders[1])
    assert run.status == 2
    assert message in run.prose


@pytest.mark.parametrize("classes", [3, 19, 22, 30])
@pytest.mark.parametrize("run", [1, 40])
def test_many_pixels_in_runs(classes, run):
    random, pixels = np.random.default_rng(run), 1_200_003
    actual, predicted = (
        random.integers(0, classes, pixels, np.uint8).repeat(run + more)[:pixels] for more in (0, 1)
    )
    expected = np.bincount(actual.astype(int) * classes + predicted, minlength=classes**2)
    found = uc.confusion_matrix(actual, predicted, labels=range(classes)).to_numpy()
    assert found.ravel().tolist() == expected.tolist()
