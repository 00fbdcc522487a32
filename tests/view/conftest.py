"""Needs tg, make_samples, chromium, chromedriver and dot on PATH, as scripts/test view has them."""

import os
import shutil
import subprocess

import pytest
from samples import FIXTURES, NAMES, tg
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

QUIET_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
]


@pytest.fixture(scope="session", autouse=True)
def folder(tmp_path_factory):
    """The current folder, with the samples and the format's fixtures."""
    path = tmp_path_factory.mktemp("view")
    os.chdir(path)
    subprocess.run(["make_samples", *NAMES], check=True)
    for name in ("v1", "onnx"):
        (path / name).symlink_to(FIXTURES / name)
    return path


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = [*QUIET_FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root otherwise
    for flag in [*flags, "--window-size=1280,860"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def view(browser, folder):
    """Opens the page that tg view writes. A script's error or a refused load fails the test."""

    def open_page(*arguments):
        tg("view", *arguments, "-o", "page.html")
        # On a busy machine the driver may return before the new page has been read.
        browser.execute_script("window.isOld = true")
        browser.get((folder / "page.html").as_uri())
        is_new = "return !window.isOld && document.readyState === 'complete'"
        WebDriverWait(browser, 60, 0.05).until(lambda _: browser.execute_script(is_new))
        return browser

    yield open_page
    assert browser.get_log("browser") == []
