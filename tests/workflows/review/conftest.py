import json
import shutil

import pytest

import scigraft
from scigraft.workflows.review import review

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def lexical(claims):
    return scigraft.train(claims, method="lexical")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def tab(browser):
    """A tab with empty storage. An error, or a request for anything but a file, fails the test."""
    tab, faults = browser.new_page(), []
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def show(tab, tmp_path):
    """Write a review page and open it in the tab."""

    def show(model, rows, **options):
        tab.goto(review(model, rows, tmp_path / "page.html", overwrite=True, **options).as_uri())

    return show


@pytest.fixture
def download(tab, tmp_path):
    """Save the page's labels as labels.jsonl, and return its records."""

    def download():
        with tab.expect_download() as started:
            tab.click("#download")
        started.value.save_as(tmp_path / "labels.jsonl")
        return [json.loads(line) for line in (tmp_path / "labels.jsonl").read_bytes().splitlines()]

    return download
