"""Headless Chromium on the explorer page. As a script, it takes the README's screenshot."""

import base64
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import create_parser
from http_server import start_server
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --disable-dev-shm-usage --lang=en-US"
TIMEOUT_SECONDS = 600
FIND_SCRIPT = """
const [selector, text] = arguments;
const getText = (element) => element.textContent.replace(/\\s+/g, " ").trim();
const elements = [...document.querySelectorAll(selector)].filter(
  (element) => !element.closest("[data-panel][hidden]") && (text === null || getText(element).startsWith(text)),
);
"""


class Page:
    """A browser tab. Selectors skip the hidden views, and every action waits until the page has its answers."""

    def __init__(self, driver, download_directory):
        self.driver, self.download_directory = driver, download_directory

    def wait_until(self, condition):
        return WebDriverWait(self.driver, TIMEOUT_SECONDS, 0.03).until(lambda _: condition())

    def wait_until_idle(self):
        script = """return document.querySelector("main") && ![...document.querySelectorAll(".busy, [aria-busy=true]")]
            .some((element) => !element.closest("[data-panel][hidden]"))"""
        self.wait_until(lambda: self.driver.execute_script(script))

    def open(self, url):
        self.driver.get(url)
        self.wait_until_idle()

    def reload(self):
        self.driver.refresh()
        self.wait_until_idle()

    def set_screen(self, width, height, color_scheme="light"):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": color_scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def get_texts(self, selector):
        return self.driver.execute_script(f"{FIND_SCRIPT} return elements.map(getText)", selector, None)

    def find(self, selector, text=None):
        """Wait for the first element that matches `selector` and whose text starts with `text`."""
        return self.wait_until(lambda: self.driver.execute_script(f"{FIND_SCRIPT} return elements[0]", selector, text))

    def click(self, text=None, selector="button:enabled, a, summary", wait=True):
        self.driver.execute_script(
            "arguments[0].scrollIntoView({block: 'center'})", element := self.find(selector, text)
        )
        element.click()
        if wait:
            self.wait_until_idle()

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)
        self.wait_until_idle()

    def fill(self, selector, text, wait=True):
        """Replace the content of a text field or of the editor, as pasting does."""
        self.find(selector).send_keys(webdriver.Keys.CONTROL, "a")
        if text:
            self.driver.execute_cdp_cmd("Input.insertText", {"text": text})
        else:
            self.find(selector).send_keys(webdriver.Keys.DELETE)
        if wait:
            self.wait_until_idle()

    def choose(self, selector, value):
        """Set the value of a select or of a date field."""
        script = """arguments[0].value = arguments[1];
            for (const type of ["input", "change"]) arguments[0].dispatchEvent(new Event(type, {bubbles: true}));"""
        self.driver.execute_script(script, self.find(selector), value)
        self.wait_until_idle()

    def upload(self, *paths, selector="input[type=file]"):
        self.find(selector).send_keys("\n".join(map(str, paths)))
        self.wait_until_idle()

    def download(self, text):
        """Click the button with `text`, and return the path of the file that it saves."""
        for path in self.download_directory.iterdir():
            path.unlink()
        self.click(text)
        return self.wait_until(
            lambda: [
                path
                for path in self.download_directory.glob("[!.]*")
                if path.suffix != ".crdownload" and path.stat().st_size
            ]
        )[0]

    def save_screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.driver.execute_cdp_cmd("Page.captureScreenshot", {})["data"]))


@contextmanager
def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with tempfile.TemporaryDirectory() as directory, webdriver.Chrome(options, service) as driver:
        driver.set_script_timeout(TIMEOUT_SECONDS)
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": directory})
        page = Page(driver, Path(directory))
        page.set_screen(1400, 900)
        yield page


if __name__ == "__main__":
    from abduce.examples import EXAMPLES

    arguments = create_parser(__doc__)
    arguments.add_argument("--out", default="docs/explorer.png")
    options = arguments.parse_args()
    with start_server("--jobs=1") as (url, _), open_browser() as page:
        page.open(f"{url}/#/graph")
        page.upload(EXAMPLES / "company.tsv")
        page.choose("[name=effort]", "0.25")
        page.click("Confirm and train")
        page.click("Explore it")
        page.click("Missing")
        page.fill("[name=per_relation]", "2")
        page.click("Search")
        page.find("[role=row]").send_keys("aa")
        page.wait_until_idle()
        page.driver.execute_script("scrollTo(0, 0)")
        page.save_screenshot(options.out)
