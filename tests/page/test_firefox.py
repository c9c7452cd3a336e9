"""The page in a second browser, which Mozilla's own client drives."""

import base64
import shutil
import subprocess

import numpy as np
import pytest
from support import absent, need

import unconfuse as uc

# Firefox may look up no name, so it calls nobody.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or absent("firefox")
    driver = need("marionette_driver.marionette").Marionette(
        bin=program, port=0, headless=True, prefs=OFFLINE, gecko_log=str(tmp_path / "firefox.log")
    )
    driver.start_session()
    yield driver
    driver.cleanup()


def test_the_controls_and_printing_work(firefox, tmp_path):
    def load(result):
        path = tmp_path / f"{type(result).__name__}.html"
        result.report().save(path)
        firefox.navigate(path.as_uri())

    def find(selector):
        return firefox.find_element("css selector", selector)

    cells = np.arange(100, 1000).reshape(30, 30)
    labels = ["Crème brûlée", *(f"dish {number}" for number in range(29))]
    load(uc.ConfusionMatrix.from_table(cells, rows="actual", labels=labels))
    pdftotext = shutil.which("pdftotext") or absent("pdftotext")
    pdf = firefox._send_message("WebDriver:Print", {"shrinkToFit": False}, key="value")
    text = subprocess.check_output([pdftotext, "-raw", "-", "-"], input=base64.b64decode(pdf))
    assert {f"{one:,}" for one in (*cells.flat, cells.sum())} <= set(text.decode().split())

    find("option[value=actual]").click()
    assert find("[data-shade]").text == f"{100 / cells[0].sum():.1%}"
    find("[type=search]").send_keys("creme")
    assert find(".picked .name").text == "Crème brûlée"

    load(uc.sweep([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]))
    find("[type=range]").send_keys(need("marionette_driver.keys").Keys.HOME)
    assert (find(".threshold").text, find("[data-count=fp]").text) == ("0.1", "2")
