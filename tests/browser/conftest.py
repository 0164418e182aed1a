"""Chromium and JupyterLab, which reach nothing but the loopback interface."""

import json
import os
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import BIN

PATIENCE = 120  # seconds; only a failing test waits that long
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_LAB_OPTIONS = (
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",
)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[no_names])


@pytest.fixture
def new_page(browser):
    """Opens a window that shares nothing with the others."""
    contexts = []

    def is_remote(url):
        return urlsplit(url).scheme != "file" and urlsplit(url).hostname != "127.0.0.1"

    def opened(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE * 1000)
        context.route(is_remote, lambda route: route.abort())
        return context.new_page()

    yield opened
    for context in contexts:
        context.close()


def _is_refused(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@dataclass
class Lab:
    process: subprocess.Popen
    home: Path

    def url(self, path):
        """Waits until the server has said where it listens."""
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in (log := (self.home / "log").read_text()):
            assert self.process.poll() is None and time.monotonic() < deadline, log
            time.sleep(0.1)
        (info,) = (self.home / "runtime").glob("jpserver-*.json")
        server = json.loads(info.read_text())
        while _is_refused(server["port"]):  # it says so just before it does
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return f"{server['url']}{path}?token={server['token']}"


@pytest.fixture(scope="module")
def start_lab(tmp_path_factory):
    """Starts JupyterLab in a folder, for a user with a home of their own."""
    labs = []

    def start(folder, user):
        home = tmp_path_factory.mktemp(f"home-{user}")
        settings = home / ".jupyter/lab/user-settings/@jupyterlab"
        for plugin, values in {
            "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
            "notebook-extension/tracker": {"windowingMode": "none"},
        }.items():
            path = settings / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(values))
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("JUPYTER", "XDG_"))}
        own = {"HOME": home, "JUPYTER_RUNTIME_DIR": home / "runtime"}
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [BIN / "jupyter-lab", *_LAB_OPTIONS],
                cwd=folder,
                env=kept | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        labs.append(Lab(process, home))
        return labs[-1]

    yield start
    for lab in labs:
        lab.process.terminate()
    for lab in labs:
        try:
            lab.process.wait(30)
        except subprocess.TimeoutExpired:
            lab.process.kill()
