"""The console in a real Chromium."""

import json
from itertools import pairwise
from urllib.parse import quote, urlencode

from playwright.sync_api import expect

from tests.support import command
from tests.support.fleet import HELD_SOP, UNSETTLED, config, save, schedule
from tests.support.loans import SOP
from tests.support.server import bearer, eventually, new_key, revoke

MARKUP = """</textarea></title>"'><script>alert(1)</script><img src=x onerror=alert(2)><b>{{ 7 * 7 }}</b>"""
MARKUP_SOP = f"Never say {MARKUP}\nIf the user is silent for 5 to 10 minutes, {MARKUP} close the chat."


def test_a_held_config_goes_through_review_to_the_api_serving_it(page, api):
    key = new_key("admin", "acme", name="support desk")
    api.headers.update(bearer(key))
    assert schedule(save(api, "returns", HELD_SOP)) == []
    save(api, "exchanges", f"Help with exchanges.\n{UNSETTLED}")

    page.goto("/console?status=queue")
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="returns").click()
    expect(page.get_by_text("This config is held.")).to_be_visible()

    form = page.locator("#decision")
    form.get_by_label("After").fill("5")
    form.get_by_role("button", name="Add a timer").click()
    second = form.get_by_role("group", name="Timer 2")
    expect(second.get_by_label("After")).to_be_focused()
    second.get_by_label("After").fill("10")
    second.get_by_label("Action").select_option("close")
    form.get_by_role("button", name="Remove timer 1").click()
    expect(second).to_have_count(0)
    form.get_by_label(UNSETTLED).check()
    form.get_by_role("button", name="Preview").click()
    form.get_by_role("button", name="Save and serve").click()
    expect(page.get_by_role("alert")).to_contain_text("give a reason")
    assert api.get("/api/v1/config/returns").json()["status"] == "held"

    form.get_by_label("Reason").fill("The customer wants the longer wait.")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your decision is served")).to_be_visible()
    served = api.get("/api/v1/config/returns").json()
    assert (served["status"], schedule(served)) == ("ok", [("idle", 600, "close")])
    assert served["config"]["instructions"].strip() == HELD_SOP.removesuffix(UNSETTLED).strip()

    page.get_by_role("button", name="Settle the ticked ones the same way").click()
    expect(page.get_by_text("Settled from this one")).to_be_visible()
    assert schedule(api.get("/api/v1/config/exchanges").json()) == [("idle", 600, "close")]

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    page.goto("/console")
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Chatbots")).to_be_visible()
    revoke(key)
    eventually(lambda: "/sign-in" in page.goto("/console").url)


def pages_of(chatbot, earlier):
    at = urlencode({"chatbot": chatbot})
    yield from (f"/console/{name}?{at}" for name in ("diff", "review", "history", "playground"))
    yield from (f"/console/diff?{at}&against={earlier}", f"/console?{urlencode({'search': chatbot})}")


def test_an_sop_full_of_html_shows_as_text_on_every_page(page, api, tmp_path):
    earlier = save(api, quote(MARKUP, safe=""), SOP)["config_hash"]
    save(api, quote(MARKUP, safe=""), MARKUP_SOP, skills=[{"name": MARKUP}], **{MARKUP: MARKUP})
    (tmp_path / "bot.json").write_text(json.dumps(config(MARKUP_SOP, chatbot_id=MARKUP)))
    (tmp_path / "diff.html").write_text(command.sopguard("diff", "--html", tmp_path / "bot.json").out, "utf-8")

    def assert_only_text():
        assert page.locator("body script, img, b").count() == 0, page.url
        assert MARKUP in page.locator("main").text_content(), page.url

    missing = f"/console/diff?{urlencode({'chatbot': MARKUP + '!'})}"
    for url in (*pages_of(MARKUP, earlier), missing, (tmp_path / "diff.html").as_uri()):
        page.goto(url)
        assert_only_text()
    assert page.locator(".card").first.evaluate("card => getComputedStyle(card).borderTopWidth") == "1px"

    page.goto("/console/playground")
    for label in ("SOP", "The user writes at", "An answer to check", "What a tool returned"):
        page.get_by_label(label).fill(MARKUP_SOP if label == "SOP" else MARKUP)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#answer")).to_be_visible()
    assert_only_text()
    expect(page.get_by_label("SOP")).to_have_value(MARKUP_SOP)


def test_no_page_is_wider_than_a_phone(page, api):
    chatbot = "long" * 60
    earlier = save(api, chatbot, HELD_SOP)["config_hash"]
    save(api, chatbot, f"See https://example.com/{'x' * 300}\n{SOP}")
    page.set_viewport_size({"width": 340, "height": 700})
    for url in (*pages_of(chatbot, earlier), "/docs"):
        page.goto(url, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, url


def test_each_line_runs_in_its_own_direction(page, api):
    save(api, "clinic", "أنت مساعد عيادة أسنان.\nBe brief.")
    page.goto("/console/diff?chatbot=clinic")
    assert page.locator(".line .text").evaluate_all("all => all.map(p => getComputedStyle(p).direction)") == [
        "rtl",
        "ltr",
    ]


def test_the_playground_plays_a_trace_and_checks_an_answer(page, api):
    page.goto("/console/playground")
    page.get_by_label("SOP").fill(SOP)
    page.get_by_label("The user writes at").fill("25 min")
    page.get_by_label("An answer to check").fill("Your refund of $40 has been approved.")
    page.keyboard.press("Control+Enter")
    moments = page.locator(".events strong")
    expect(moments).to_have_text(["20 min", "25 min", "45 min", "55 min"])
    expect(page.locator("#answer .pill")).to_have_text("unsupported")

    page.locator("svg.trace").click()  # its middle, which is 30 minutes
    expect(moments).to_have_text(["20 min", "25 min", "30 min", "50 min", "1 h"])
    assert api.get("/api/v1/chatbots").json()["items"] == []


def test_the_playground_fits_a_short_window_and_a_phone(page, api):
    page.set_viewport_size({"width": 1200, "height": 500})
    page.goto("/console/playground")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#trace")).to_be_visible()
    page.evaluate("scrollTo(0, 200); inputs.scrollTop = 0")
    expect(page.get_by_role("button", name="Run")).to_be_in_viewport(timeout=5000)

    page.set_viewport_size({"width": 340, "height": 700})
    labels = [label.bounding_box() for label in page.locator("svg.trace > text:visible").all()]
    assert len(labels) > 2
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(labels))


def test_the_keyboard_reaches_search_and_the_theme_is_remembered(page, api):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    save(api, "loans")
    save(api, "returns")
    page.emulate_media(color_scheme="dark")
    page.goto("/console")
    dark = background()
    page.get_by_label("Switch between light and dark").press("Enter")
    light = background()

    page.keyboard.press("/")
    page.keyboard.type("ret\n")
    expect(page.get_by_role("rowheader")).to_have_text(["returns"])
    assert background() == light != dark
