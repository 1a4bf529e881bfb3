"""Starts `speechmart review`, and drives it in a browser."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

import requests
from selenium.webdriver.support.wait import WebDriverWait

from browser import console_errors
from studies import SPEECHMART


@contextmanager
def serving(study):
    """Yields the address that the command prints."""
    command = [SPEECHMART, "review", study, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


def until(browser, script, *arguments):
    def holds(_):
        return browser.execute_script(f"return {script}", *arguments)

    return WebDriverWait(browser, 180, 0.02).until(holds, script)


def visit(browser, address, page, **query):
    browser.get(f"{address}#/{page}?{urlencode(query)}")
    until(browser, "document.querySelector('#view[data-ready]')")
    assert console_errors(browser) == []


def text(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)"
    return browser.execute_script(script, selector)


def ask(address, path, query=None, method="GET", **options):
    """A request from a script that has the token."""
    root, _, token = address.partition("?token=")
    headers = {"Authorization": f"Bearer {token}"} | options.pop("headers", {})
    return requests.request(method, root + path, params=query, headers=headers, **options)
