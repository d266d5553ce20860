"""What becomes of a form in a real Chromium: on an error, a long wait, back and reload."""

import re
import threading

import httpx2
import pytest
from playwright.sync_api import expect

import sopguard
from tests.support.browser import tab
from tests.support.fleet import save
from tests.support.loans import SOP, reply
from tests.support.mongo import Mongod
from tests.support.provider import Provider
from tests.support.server import bearer, eventually, new_key, open_app, serving

PHONE = {"width": 360, "height": 640}
TYPED = "Be brief. Close the chat after 7 minutes of inactivity."


def run(page):
    page.get_by_role("button", name="Run").click()


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_the_api_page_describes_a_save_and_leaves_other_tabs_working(page):
    page.goto("/console/playground")
    cookies = page.context.cookies()
    with tab(page.context.browser, page.url.partition("/console")[0]) as docs:
        docs.goto("/docs")
        save_config = docs.locator("#operations-Configs-save_config")
        save_config.get_by_role("button").first.click()
        expect(save_config.locator(".opblock-section-request-body")).to_contain_text("basic_settings")
        expect(docs.locator(".models").get_by_role("button", name="Result", exact=True)).to_be_visible()
        docs.locator("#operations-Operations-health").get_by_role("button").first.click()
        docs.locator("#operations-Operations-health").get_by_role("button", name="Try it out").click()
        docs.get_by_role("button", name="Execute").click()
        expect(docs.locator(".live-responses-table")).to_contain_text('"store": "up"')
    page.context.new_page().goto("/docs")
    assert page.context.cookies() == cookies
    run(page)
    expect(page.locator("#trace")).to_be_visible()


def test_back_and_reload_keep_a_run_and_resend_nothing(page):
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    page.goto("/console/playground")
    page.get_by_label("SOP").fill(TYPED)
    run(page)
    expect(page.locator(".events")).to_contain_text("12 min")
    page.get_by_label("What a tool returned").fill("typed after the run")

    page.reload()
    expect(page.get_by_label("What a tool returned")).to_have_value("typed after the run")
    page.get_by_role("link", name="Review queue").click()
    expect(page.get_by_role("heading", name="Review queue")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("SOP")).to_have_value(TYPED)
    expect(page.locator(".events")).to_contain_text("12 min")
    assert len(posts) == 1


def test_a_form_outlives_its_session_its_cookie_and_the_network(page):
    key = new_key("admin", "acme")
    eventually(lambda: "/sign-in" in page.goto("/console/playground").url)
    sign_in(page, key)
    page.get_by_label("SOP").fill(TYPED)
    alert = page.locator("#inputs").get_by_role("alert")

    page.context.set_offline(True)
    run(page)
    expect(alert).to_contain_text("did not answer")
    page.context.set_offline(False)

    page.context.clear_cookies()
    run(page)
    with page.expect_popup() as opened:
        alert.get_by_role("link", name="Sign in").click()
    sign_in(opened.value, key)

    page.context.clear_cookies(name="sopguard_form")
    run(page)
    expect(alert).to_contain_text("try again")
    run(page)
    expect(page.locator(".events")).to_contain_text("12 min")

    opened.value.context.clear_cookies(name="sopguard_session")
    opened.value.goto("/console")
    sign_in(opened.value, new_key("admin", "globex"))
    page.reload()
    expect(page.get_by_label("SOP")).not_to_have_value(TYPED)  # another key's run is not shown


@pytest.fixture
def own_mongod(tmp_path):
    with Mongod(tmp_path) as server:
        yield server


def test_on_a_phone_errors_and_results_come_into_view_and_the_form_stays(browser, own_mongod):
    settings = sopguard.Settings(store={"timeout_seconds": 3})
    with serving(open_app(settings, store=f"{own_mongod.url}/console")) as url, tab(browser, url) as page:
        with httpx2.Client(base_url=url, timeout=None) as api:
            save(api, "loans")
            page.set_viewport_size(PHONE)
            page.goto("/console/playground?chatbot=loans")
            page.get_by_label("SOP").fill(TYPED)
            page.get_by_label("The user writes at").fill("1,5 min")
            run(page)
            expect(page.get_by_role("alert")).to_be_in_viewport()
            page.get_by_label("The user writes at").fill("1.5 min")
            run(page)
            expect(page.locator(".events")).to_contain_text("8 min 30 s")
            expect(page.get_by_text("Every check passed")).to_be_in_viewport()
            api.delete("/api/v1/config/loans")
        run(page)
        expect(page.get_by_role("alert")).to_contain_text("loans")
        own_mongod.kill()
        run(page)
        expect(page.get_by_role("alert")).to_contain_text("The store is down")
        expect(page.get_by_role("alert")).to_be_in_viewport()
        expect(page.get_by_label("SOP")).to_have_value(TYPED)


def test_a_model_that_hangs_shows_progress_and_can_be_stopped(browser):
    released = threading.Event()
    with Provider(respond=lambda _: released.wait(120) and reply()) as provider:
        settings = sopguard.Settings(model={"name": "mock", "base_url": provider.url})
        with serving(open_app(settings)) as url, tab(browser, url) as page:
            page.set_viewport_size(PHONE)
            page.goto("/console/playground")
            page.get_by_label("SOP").fill(SOP)
            page.get_by_label("An answer to check").clear()
            run(page)
            progress = page.locator("#inputs").get_by_role("status")
            expect(progress).to_contain_text(re.compile(r"Working… \d+ s"))
            expect(progress).to_be_in_viewport()
            page.get_by_role("button", name="Stop").click()
            expect(progress).to_have_count(0)
            expect(page.get_by_label("SOP")).to_have_value(SOP)
            run(page)
            page.get_by_label("What a tool returned").fill("typed while it waits")
            released.set()
            expect(page.locator("#trace")).to_be_visible()
            expect(page.get_by_label("What a tool returned")).to_have_value("typed while it waits")


def test_a_double_click_sends_a_form_once(page, api):
    key = new_key("operator")
    api.get("/api/v1/chatbots", headers=bearer(key))
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    page.goto("/console/sign-in")
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Sign in").evaluate("button => { button.click(); button.click(); }")
    expect(page.get_by_role("heading", name="Chatbots", exact=True)).to_be_visible()
    assert len(posts) == 1 and page.url.endswith("/console")

    page.get_by_role("button", name="Sign out").hover()
    page.mouse.down(click_count=2)  # a second click, whose first was on the page before
    page.mouse.up(click_count=2)
    page.reload()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert len(posts) == 1


def test_the_way_back_keeps_the_filters(page, api):
    save(api, "loans")
    page.goto("/console?status=ok&search=LOAN")
    page.get_by_role("link", name="loans").click()
    page.get_by_role("link", name="Try it").click()
    run(page)
    expect(page.locator("#trace")).to_be_visible()
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_role("searchbox")).to_have_value("LOAN")
    assert "status=ok" in page.url
