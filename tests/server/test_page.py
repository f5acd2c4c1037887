"""The page, in Chromium."""

import shutil

import pytest
from commands import start_server
from playwright.sync_api import expect, sync_playwright
from stored_models import EXPECTED, SOURCE, TOY_MODEL, copy_stored_model

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser_and_url(tmp_path_factory):
    plain_nat = copy_stored_model(
        tmp_path_factory.mktemp("models") / "plain", "nat", reorderer="none", source_lang="de"
    )
    with start_server("--model", TOY_MODEL, "--model", plain_nat) as server, sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")), server.url


@pytest.fixture
def page(browser_and_url):
    browser, url = browser_and_url
    page, errors = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: request.url.startswith(url) or errors.append(request.url))
    page.goto(url)
    expect(page.locator("#pair option")).to_have_count(2)
    yield page
    page.close()
    assert not errors


def test_page_translates_and_highlights_counterparts(page):
    page.keyboard.type(SOURCE)
    expect(page.locator("#target")).to_have_text(EXPECTED)
    expect(page.locator("#time")).to_contain_text(" ms")
    expect(page.locator(".pseudo .word")).to_have_text(["cat", "small", "dog", "sees", "."])
    page.locator(".target .word", has_text="bavu").hover()
    expect(page.locator(".word.highlighted")).to_have_text(["dog", "dog", "bavu"])
    expect(page.locator("path.highlighted")).to_have_count(2)
    page.mouse.move(0, 0)
    page.locator("#columns").focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("eta")
    expect(page.locator(".word.highlighted")).to_have_text(["small", "small", "eta"])


def test_page_translates_without_drawing_for_model_without_links(page):
    page.select_option("#pair", "de art")
    page.fill("#source", SOURCE)
    expect(page.locator("#target")).to_contain_text("miro")
    expect(page.locator("figure")).to_have_count(0)


def test_page_ignores_stale_response(page):
    page.evaluate(
        """() => {
          const originalFetch = window.fetch;
          const gate = new Promise((resolve) => (window.release = resolve));
          window.fetch = async (path, { body, method, headers }) => {
            const response = await originalFetch(path, { body, method, headers });
            const result = await response.json();
            if (body.includes("river")) await (window.pendingGate = gate);
            return { ok: true, json: () => result };
          };
        }"""
    )
    page.fill("#source", "river")
    page.fill("#source", SOURCE)
    expect(page.locator("#target")).to_have_text(EXPECTED)
    page.wait_for_function("() => Boolean(window.pendingGate)")
    page.evaluate("async () => { window.release(); await new Promise((resolve) => setTimeout(resolve, 50)); }")
    assert page.text_content("#target") == EXPECTED


def test_page_escapes_markup_and_fits_narrow_viewport(page):
    page.click("summary")
    page.fill("#glossary", "dog = <img src=x onerror=alert(1)>")
    page.fill("#source", f"🎉 the cat sees the dog <b>x</b> {'qzx ' * 30}.")
    expect(page.locator("#target")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator("figure.doubtful")).to_have_count(1)
    expect(page.locator(".source .word", has_text="cat")).to_have_text("cat")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_page_offers_download_of_dropped_file(page):
    def drop_file(name):
        script = (
            "([name, text]) => { const data = new DataTransfer(); "
            "data.items.add(new File([text], name)); return data; }"
        )
        page.dispatch_event(
            "#source", "drop", {"dataTransfer": page.evaluate_handle(script, [name, f"<p>{SOURCE}</p>"])}
        )

    drop_file("a.exe")
    expect(page.locator("#error")).to_contain_text("not supported")
    drop_file("a.html")
    with page.expect_download() as download:
        page.click("#download a")
    assert (download.value.suggested_filename, download.value.path().read_text()) == (
        "a_art.html",
        f"<p>{EXPECTED}</p>",
    )
