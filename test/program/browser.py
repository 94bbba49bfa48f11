# SPDX-License-Identifier: GPL-2.0-only
"""A headless Chromium, for pages that are files."""

import json
import os
import shutil
import sys

# The python3 on PATH need not be Debian's, whose package of Selenium is pure Python.
sys.path.append("/usr/lib/python3/dist-packages")

from selenium import webdriver  # noqa: E402
from selenium.webdriver.chrome.service import Service  # noqa: E402
from selenium.webdriver.common.keys import Keys  # noqa: E402, F401


class Browser(webdriver.Chrome):
    def __init__(self):
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (program and driver):
            raise RuntimeError("this needs the Debian packages chromium and chromium-driver")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "disable-dev-shm-usage"):
            options.add_argument("--" + flag)
        if os.geteuid() == 0:  # It does not start otherwise.
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(service=Service(driver), options=options)

    def show(self, path, width=1280, scripts=True):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.get("about:blank")
        self.list_requests()
        self.get(path.as_uri())

    def list_requests(self):
        """The addresses that were asked for since the last call, other than inline data."""
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        urls = (event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent")
        return [url for url in urls if not url.startswith("data:")]

    def find(self, selector):
        return self.find_element("css selector", selector)

    def list_shown(self, selector):
        """The text of each such element that is rendered."""
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(one => one.checkVisibility()).map(one => one.textContent)", selector)

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def point_at(self, element):
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        webdriver.ActionChains(self, duration=0).move_to_element(element).perform()

    def tap(self, element):
        x, y = self.execute_script(
            "arguments[0].scrollIntoView({block: 'center', inline: 'center'});"
            "const box = arguments[0].getBoundingClientRect();"
            "return [box.x + box.width / 2, box.y + box.height / 2]", element)
        for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
