"""Opens a report in headless Chromium."""

import base64
import json
import os
import re
import shutil
import zlib
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900
"""


@contextmanager
def chromium():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        assert not os.environ.get("CI"), "CI needs chromium and chromedriver"
        pytest.skip("no chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def open_report(browser, path):
    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)  # reading a log empties it
    browser.get(path.as_uri())

    def is_drawn(_):
        assert console_errors(browser) == []
        return browser.execute_script("return document.body.dataset.ready")

    WebDriverWait(browser, 120, 0.05).until(is_drawn)


def console_errors(browser):
    return [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


def requests(browser):
    """What the page has asked for, apart from itself."""
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = [each["request"]["url"] for each in sent]
    assert browser.current_url.partition("#")[0] in urls, "requests are not being logged"
    return [url for url in urls if not url.startswith(("data:", browser.current_url.split("#")[0]))]


def texts(browser, selector):
    """With single spaces, and whether or not it is folded away."""
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return [" ".join(text.split()) for text in browser.execute_script(script, selector)]


def search(browser, words):
    box = browser.find_element("id", "search")
    box.clear()
    box.send_keys(words)
    return texts(browser, "#feature-table tbody code")


def choose(browser, picker, label):
    Select(browser.find_element("id", picker)).select_by_visible_text(label)


def figures(browser, selector):
    """The traces and shapes that Plotly drew inside an element."""
    script = """
        return [...document.querySelector(arguments[0]).querySelectorAll(".js-plotly-plot")]
            .map(({ data, layout }) => JSON.parse(JSON.stringify({ data, shapes: layout.shapes })))
    """
    return browser.execute_script(script, selector)


def assert_sound(browser):
    """No error, no request, and no programmer's word for a missing value."""
    (text,) = texts(browser, "main")
    assert re.findall(r"\b(?:None|nan|NaN|null|undefined|inf|Infinity)\b", text) == []
    assert console_errors(browser) == []
    assert requests(browser) == []


def settle(browser):
    """Waits until every figure has been drawn for the width that it has."""
    script = "return ![...document.querySelectorAll('.figure')].some(hasResized)"
    WebDriverWait(browser, 60, 0.05).until(lambda _: browser.execute_script(script))


@contextmanager
def window(browser, width):
    """Headless Chromium's real window cannot be as narrow as a phone's."""
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        settle(browser)
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        settle(browser)


def unreadable(browser):
    """Figures' texts that are cut off or cover one another, and a page that scrolls sideways."""
    script = """
        const root = document.documentElement;
        const faults = root.scrollWidth > root.clientWidth ? ["the page is too wide"] : [];
        const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
        for (const figure of document.querySelectorAll(".figure")) {
            const frame = figure.getBoundingClientRect();
            const parts = [...figure.querySelectorAll("text:not(:has(.line)), .line, .save")]
                .map((each) => [each.textContent, each.getBoundingClientRect()])
                .filter(([text, box]) => text && box.width);
            for (const [at, [text, box]] of parts.entries()) {
                const sides = [box.left - frame.left, frame.right - box.right,
                    box.top - frame.top, frame.bottom - box.bottom];
                if (Math.min(...sides) < -1) faults.push(`${text} is cut off`);
                for (const [other, its] of parts.slice(0, at)) {
                    if (overlap(box, its)) faults.push(`${text} covers ${other}`);
                }
            }
        }
        return faults;
    """
    return browser.execute_script(script)


def saved(browser, selector, folder):
    """Presses a figure's button, and returns the file's name and the words in it."""
    where = {"behavior": "allow", "downloadPath": str(folder)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", where)
    button = browser.find_element("css selector", f"{selector} button.save")
    assert button.is_displayed()
    button.click()
    (path,) = WebDriverWait(browser, 60, 0.05).until(lambda _: list(folder.glob("*.svg")))
    return path.name, " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def printed(browser):
    """For each printed page, every number in its drawing commands: places, sizes and colours."""
    pdf = base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {})["data"])
    pages = []
    for number in re.findall(rb"/Contents (\d+) 0 R", pdf):
        start = pdf.index(b"stream\n", pdf.index(b"\n%s 0 obj" % number)) + len(b"stream\n")
        words = zlib.decompressobj().decompress(pdf[start:]).split()
        pages.append([float(word) for word in words if re.fullmatch(rb"-?[\d.]+", word)])
    return pages
