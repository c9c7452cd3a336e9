"""ImageNet's page beside scikit-learn's drawing of the same matrix.

Run as `python -m benchmarks.page`, it tells the page's size and how long each action takes.
"""

import io
import shutil
from collections.abc import Iterator

import numpy as np

import unconfuse as uc
from benchmarks.harness import DATA, Job, Peer, imagenet

_ACTIONS = {
    "Pick a class": ".list tbody tr:nth-child({turn}) button",
    "Sort by name": ".list thead th:first-child button",
    "Sort by F1": ".list thead th:last-child button",
    "Next classes": ".turn:last-child",
}
# From the click to the end of the frame that shows its result.
_TIME_CLICK = """async (button) => {
  const start = performance.now();
  button.click();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def _page(actual: np.ndarray, predicted: np.ndarray, names: dict[int, str]) -> str:
    return uc.confusion_matrix(actual, predicted, names=names).report().to_html()


def jobs() -> Iterator[Job]:
    from matplotlib.figure import Figure
    from sklearn.metrics import ConfusionMatrixDisplay

    if not DATA.exists():
        return
    actual, predicted, names = imagenet()

    def drawn() -> np.ndarray:
        figure = Figure()
        display = ConfusionMatrixDisplay.from_predictions(
            actual, predicted, include_values=False, ax=figure.subplots()
        )
        figure.savefig(io.BytesIO(), format="png")
        return display.confusion_matrix

    def agrees(page: str, matrix: np.ndarray) -> bool:
        return f"{matrix.sum() - matrix.trace():,} errors" in page

    peer = Peer("ConfusionMatrixDisplay, no cell text", drawn, 1, agrees)
    yield Job("ImageNet's page", lambda: _page(actual, predicted, names), [peer])


def main() -> None:
    from playwright.sync_api import sync_playwright

    html = _page(*imagenet())
    print(f"Size: {len(html.encode()) / 1e6:.2f} MB (target: under 3)")
    with sync_playwright() as playwright:
        # Playwright's own flags keep Chromium from the network.
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(html)
        for action, selector in _ACTIONS.items():
            buttons = (page.locator(selector.format(turn=turn)) for turn in range(2, 7))
            slowest = max(button.evaluate(_TIME_CLICK) for button in buttons)
            print(f"{action}: {slowest:.0f} ms, the slowest of five (target: under 100)")


if __name__ == "__main__":
    main()
