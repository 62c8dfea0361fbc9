import shutil
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest

from benchmarks.browser import Page, open_browser
from benchmarks.http_server import start_server

TOKEN = "the-token-of-the-browser-tests"
AXE_SOURCE = Path(__file__).parents[1] / "vendor" / "axe.min.js"
LAYOUT_SCRIPT = """
const isShown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
const select = (selector) => [...document.querySelectorAll(selector)].filter(isShown);
const describe = (element) => element.outerHTML.slice(0, 100);
const getFontSize = (element) => parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
const controls = select("button, select, summary, nav a, label.checkbox, input:not([type=checkbox])");
return {
  width: document.documentElement.scrollWidth,
  small_texts: select("body *").filter((element) => hasText(element) && getFontSize(element) < 12).map(describe),
  small_controls: controls.filter((element) => element.getBoundingClientRect().height < 43.5).map(describe),
};
"""


class Server:
    """A server that needs a token, and that can be killed and started again on its workspace."""

    def __init__(self, *options):
        self._options, self._stack = options, ExitStack()
        self._start()

    def _start(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ABDUCE_TOKEN", TOKEN)
            self.url, self._process = self._stack.enter_context(start_server(*self._options))

    def kill_and_restart(self):
        self._process.kill()
        self.close()
        self._start()

    def close(self):
        self._stack.close()


class ExplorerPage(Page):
    def __init__(self, page, server):
        super().__init__(page.driver, page.download_directory)
        self.server = server

    def reset(self, token=TOKEN):
        """Become a first visit, on a desktop, by a user who has entered `token`."""
        self.set_offline(False)
        self.set_screen(1400, 900)
        self.driver.get(f"{self.server.url}/vendor/LICENSES.txt")
        self.driver.execute_script("localStorage.clear(); sessionStorage.token = arguments[0]", token)
        self.driver.get_log("browser")

    def open_view(self, view, **params):
        self.driver.get("about:blank")
        self.open(f"{self.server.url}/#/{view}?{urlencode(params)}")

    def set_offline(self, is_offline):
        conditions = {"offline": is_offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.driver.execute_cdp_cmd("Network.enable", {})
        self.driver.execute_cdp_cmd("Network.emulateNetworkConditions", conditions)

    def get_value(self, selector):
        return self.find(selector).get_property("value")

    def get_problem(self):
        return "\n".join(self.get_texts(".cm-line"))

    def is_focused(self, selector):
        return self.driver.execute_script("return !!document.activeElement.closest(arguments[0])", selector)

    def assert_accessible(self, color_schemes=("light", "dark")):
        """Check the shown view with axe-core, and its layout on a 390 px screen."""
        if not self.driver.execute_script("return 'axe' in window"):
            self.driver.execute_script(AXE_SOURCE.read_text())
        script = """const [options, done] = arguments;
            axe.run(options).then(({violations}) => done(violations.map(
                ({id, impact, nodes}) => [impact, id, nodes[0].html.slice(0, 200), nodes[0].failureSummary])));"""
        for color_scheme, width in zip(color_schemes, (1400, 390), strict=True):
            self.set_screen(width, 900, color_scheme)
            violations = self.driver.execute_async_script(script, {"resultTypes": ["violations"]})
            assert [entry for entry in violations if entry[0] in ("serious", "critical")] == []
        assert self.driver.execute_script(LAYOUT_SCRIPT) == {"width": 390, "small_texts": [], "small_controls": []}
        self.set_screen(1400, 900)


@pytest.fixture(scope="session")
def browser(tiny_model, tmp_path_factory):
    if not shutil.which("chromedriver"):
        pytest.skip("needs Chromium and ChromeDriver")
    workspace = tmp_path_factory.mktemp("workspace")
    server = Server(f"--time={tiny_model}", f"--workspace={workspace}", "--jobs=1", "--max-seconds=3600")
    try:
        with open_browser() as page:
            yield ExplorerPage(page, server)
    finally:
        server.close()


@pytest.fixture
def page(browser):
    """Fails the test on any script error or violation of the content security policy."""
    browser.reset()
    yield browser
    assert [entry for entry in browser.driver.get_log("browser") if entry["source"] != "network"] == []
