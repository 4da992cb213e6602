"""Fixtures and checks for the pages that Candor writes. They need chromium or google-chrome on the PATH."""

import os
import re
import shutil

import pytest

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DARK = {"color_scheme": "dark"}


@pytest.fixture(scope="module")
def chromium():
    """One for each module, because playwright's event loop would get in the way of other tests."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CANDOR_REQUIRE_DATA") else pytest.skip)("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens a local file in a new profile, or in another tab `beside` a page.

    `script` runs before the page's own. Other options, such as `**PHONE`, are those of playwright's `new_context`.
    The test fails if a page's script throws, or if a page asks for anything from the network.
    """
    profiles, faults = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def opened(path, *, beside=None, script=None, **options):
        if beside is None:
            profiles.append(profile := chromium.new_context(**options))
            profile.set_default_timeout(20_000)
            profile.route(re.compile("^https?:"), refuse)
        page = (profile if beside is None else beside.context).new_page()
        page.on("pageerror", faults.append)
        if script:
            page.add_init_script(script)
        page.goto(path.as_uri())
        return page

    yield opened
    for profile in profiles:
        profile.close()
    assert faults == []


def serious_violations(page):
    """What axe-core rates as serious or critical, as the page stands: the elements that break each rule."""
    from axe_playwright_python.sync_playwright import Axe

    return {
        violation["id"]: [f"{node['html'][:200]}: {node['failureSummary']}" for node in violation["nodes"][:5]]
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    }


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
