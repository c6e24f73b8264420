import csv
import io
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browsing import Visit, chromium
from tests.feeds import THEMES, themed
from tests.receiver import Receiver
from tests.servers import COMMAND, Service, Stream, clean_environment

MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b> & %{x}'
QUIET, BURST = 1200, 30
DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def burst(after):
    details = ["ash", "lava", "crater", "plume", "magma", "tremor", "summit", "sulphur", "evacuation", "village"]
    start = datetime.fromisoformat(after["timestamp"])
    return [
        {
            "id": f"burst{number}",
            "text": f"volcano eruption {details[number % 10]} {details[(number // 10 + 1 + number) % 10]}",
            "timestamp": (start + timedelta(seconds=10 + 10 * number)).isoformat(),
            "metadata": {"theme": "volcano", "desk": "north"},
        }
        for number in range(BURST)
    ]


def story():
    """Eight days and eight hours of six themes, from 1 March 2021, and then a burst."""
    quiet = themed(QUIET)
    return quiet + burst(quiet[-1])


def topic_of(stream, word):
    return stream.get("/topics", q=word)["topics"][0]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, service):
    with Visit(browser, service.url) as visiting:
        yield visiting


@pytest.fixture(scope="module")
def news(service):
    """For tests that change nothing."""
    return service.stream().load(story())


def drop(page, name, text):
    page.locator(".drop").evaluate(DROP, [name, text])


def test_from_a_dropped_file_to_a_topic_its_documents_a_rename_and_an_alert(visit, service):
    stream, page, file = Stream(service.http), visit.page, io.StringIO()
    csv.writer(file).writerows([("headline", "date"), *((one["text"], one["timestamp"]) for one in story())])
    page.goto(f"{service.url}/#/add")
    drop(page, f"{stream.name}.csv", file.getvalue())
    expect(page.get_by_text(f"1,230 documents accepted into {stream.name}.")).to_be_visible()
    stream.post("/flush")

    page.get_by_role("link", name="See its topics").click()
    harbour = topic_of(stream, "ferry")
    visit.card("Topics over time").get_by_role("link", name=harbour["label"]).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(harbour["label"])
    visit.drawn()

    visit.card("Trend").get_by_role("application").click()
    texts = page.get_by_role("dialog").locator(".documents p")
    expect(texts.first).to_be_visible()
    assert set(" ".join(texts.all_inner_texts()).split()) <= set(THEMES["harbour"].split())
    page.keyboard.press("Escape")

    visit.press("Rename")
    page.get_by_role("dialog").get_by_role("textbox").fill("Shipping")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Shipping")
    assert stream.get(f"/topics/{harbour['id']}")["label"] == "Shipping"

    page.get_by_role("navigation").get_by_role("link", name="Alerts").click()
    visit.card("Feed").locator(".headline", has_text=re.compile("volcano|eruption")).first.click()
    expect(visit.card("Its documents")).to_contain_text("volcano eruption")
    expect(visit.card("Evidence")).to_contain_text("Observed")


def test_a_file_with_unclear_columns_is_explained_and_can_be_tried_again(visit, service):
    stream, page = Stream(service.http), visit.page
    visit.refusals.add(422)
    page.goto(f"{service.url}/#/add")
    drop(page, f"{stream.name}.csv", "body,date\nferry leaves harbour,03/04/2021\n")
    expect(page.locator(".upload .problem")).to_contain_text("03/04/2021")

    page.get_by_label("Time format").fill("%d/%m/%Y")
    visit.press(f"Try {stream.name}.csv again")
    expect(page.get_by_text("1 document accepted")).to_be_visible()
    assert stream.post("/flush")["first"] == "2021-04-03T00:00:00Z"


@pytest.mark.parametrize(("width", "scheme"), [(1360, "light"), (360, "dark")])
def test_every_view_shows_users_text_as_text_and_fits_the_screen(browser, service, width, scheme):
    documents = story()
    for document in documents:
        document["metadata"][MARKUP] = MARKUP + document["metadata"]["desk"]
    documents[-BURST]["text"] += MARKUP
    stream = service.stream().load(documents)
    topic, alert = topic_of(stream, "ferry")["id"], stream.get("/alerts")["alerts"][0]["id"]
    stream.call("PATCH", f"/topics/{topic}", json={"label": MARKUP})
    with_markup = ["overview", "topics", f"topics/{topic}", f"alerts/{alert}", f"compare?by={quote(MARKUP)}"]
    with_markup += ["documents", f"documents?q={quote(MARKUP)}", f"documents?topic={topic}"]

    with Visit(browser, service.url, viewport={"width": width, "height": 800}, color_scheme=scheme) as visit:
        for view in [*with_markup, "alerts", "fits", "topics/0"]:
            page = visit.open(stream, view)
            assert view not in with_markup or MARKUP in page.locator("main").text_content(), view
            assert page.locator("main img, .message.failed").count() == 0, view
            assert page.evaluate("document.documentElement.scrollWidth") <= width, view


def test_a_chart_is_read_by_keyboard_on_the_streams_own_clock(browser, service):
    stream = service.stream(timezone="Asia/Tokyo").load(themed(QUIET))
    with Visit(browser, service.url, timezone_id="America/Denver") as visit:
        page = visit.open(stream, "overview?interval=1d")
        chart = visit.card("Topics over time").get_by_role("application").first
        chart.press("Home")
        expect(chart).to_contain_text("1 Mar 202190 documents")  # the first day has 15 hours in Tokyo
        chart.press("End")
        expect(chart).to_contain_text("incomplete")
        for key in ("Home", "ArrowRight", "ArrowUp"):
            chart.press(key)
        label = chart.locator(".chosen bdi").inner_text()
        chart.press("Enter")
        expect(page.get_by_role("dialog", name="2 Mar 2021").get_by_role("link", name=label)).to_be_visible()
        expect(page.get_by_role("dialog").locator("time").first).to_contain_text("2 Mar 2021")


def test_the_overview_is_drawn_without_waiting_for_plotly(visit, news):
    visit.page.route("**/plotly.min.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    visit.open(news, "overview?interval=1d")
    chart = visit.card("Topics over time")
    expect(chart.locator(".stream polygon")).to_have_count(chart.locator(".legend a").count())
    expect(chart.locator(".date")).to_have_text([f"{day} Mar" for day in range(1, 10)])
    heights = chart.locator(".volume rect").evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    assert [round(144 * height / heights[0]) for height in heights] == [144] * 8 + [48 + BURST]

    visit.open(news, "compare")
    expect(visit.card("Breadth of topics")).to_contain_text("could not be loaded")


@pytest.mark.parametrize(
    ("start", "end", "texts"),
    [
        ("1790-01-08", "2026-02-24", ["1800", "1850", "1900", "1950", "2000"]),
        ("1969-08-15", "1970-08-15", ["Oct 1969", "Jan 1970", "Apr 1970", "Jul 1970"]),
        ("2021-03-03", "2021-03-30", ["8 Mar", "15 Mar", "22 Mar", "29 Mar"]),
        ("2021-03-01T22:10Z", "2021-03-02T00:10Z", ["22:30", "23:00", "23:30", "00:00"]),
    ],
)
def test_an_axis_is_marked_at_round_dates(visit, news, start, end, texts):
    script = """async (range) => (await import("./assets/charts/ticks.js")).dateTicks(...range.map(Date.parse), 5)"""
    assert [tick["text"] for tick in visit.open(news).evaluate(script, [start, end])] == texts


def test_a_stray_document_gets_no_column_of_themes(visit, service):
    documents = themed(QUIET)
    stream = service.stream().load([*documents, {**documents[0], "id": "stray", "timestamp": "2021-03-12T12:00:00Z"}])
    graph = stream.get("/graph", interval="2d")
    assert graph["periods"][graph["nodes"][-1]["period"]]["documents"] == 1
    visit.open(stream, "compare")
    counts = visit.card("How themes evolve").locator(".columns small").all_inner_texts()
    assert sum(int(text.split()[0]) for text in counts) == QUIET


def test_a_drag_and_a_filter_narrow_the_address_and_the_download(visit, news):
    page = visit.open(news, "overview?interval=1d")
    box = visit.card("Topics over time").get_by_role("application").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 1.5 / 9, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 3.5 / 9, box["y"] + 20)
    page.mouse.up()
    expect(page).to_have_url(re.compile("start=2021-03-02T00.*end=2021-03-05T00"))
    visit.drawn()
    visit.press("Filter")
    page.get_by_role("dialog").get_by_role("combobox").select_option("desk")
    page.get_by_role("checkbox", name="south").check()
    visit.press("Apply")
    expect(page).to_have_url(re.compile("where=desk%3Asouth"))

    page.reload()
    expected = sum(one["metadata"]["desk"] == "south" for one in story()[144 : 4 * 144])
    expect(visit.card("Topics over time")).to_contain_text(f"of {expected} documents")
    with page.expect_download() as download:
        visit.card("Topics over time").get_by_role("button", name="Download as CSV").click()
    rows = csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig")))
    assert sum({row["start"]: int(row["documents"]) for row in rows}.values()) == expected


def test_a_range_shows_the_words_that_a_topic_had_then(visit, service):
    documents = themed(QUIET)
    for document in documents[:144]:
        document["text"] = document["text"].replace("ferry", "steamer")
    stream = service.stream().load(documents)
    topic = topic_of(stream, "ferry")["id"]

    for view in ("topics", f"topics/{topic}"):
        words = visit.card("Words") if "/" in view else visit.page.locator("table.topics p.hint")
        visit.open(stream, view)
        assert "steamer" not in " ".join(words.all_inner_texts())
        visit.open(stream, f"{view}?end=2021-03-02")
        expect(words.filter(has_text="steamer")).to_have_count(1)
        expect(words.filter(has_text="ferry")).to_have_count(0)


def test_every_download_gives_a_table(visit, news):
    for view in (f"topics/{topic_of(news, 'ferry')['id']}", "topics", "alerts", "compare?by=desk", "documents"):
        buttons = visit.open(news, view).get_by_role("button", name="Download as CSV").all()
        assert buttons, view
        for button in buttons:
            visit.page.wait_for_timeout(150)  # Chromium drops a page's downloads past ten in a second
            with visit.page.expect_download() as download:
                button.click()
            header, first, *_ = csv.reader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig")))
            assert len(header) == len(first) > 1, view


def test_a_topic_keeps_its_colour_between_views(visit, news):
    def colours(view):
        links = visit.open(news, view).locator("a.topic")
        return dict(links.evaluate_all("links => links.map(link => [link.title, link.firstChild.style.background])"))

    first, later = colours("overview"), colours("documents?q=ferry")
    assert len(set(first.values())) == len(first) >= len(THEMES)
    assert later.items() & first.items()
    assert all(first.get(label, colour) == colour for label, colour in later.items())


def test_search_is_reached_by_keyboard(visit, news):
    page = visit.open(news)
    page.keyboard.type("/volcano\n")
    expect(visit.card("Documents").locator(".documents li")).to_have_count(25)
    visit.press("Show more")
    expect(visit.card("Documents").locator(".documents li")).to_have_count(BURST)


def test_an_open_page_follows_the_stream_from_empty_to_an_alert(visit, service):
    quiet = themed(QUIET, start=datetime.now(UTC) - timedelta(minutes=10 * QUIET))
    stream = service.stream()
    with visit.page.expect_response(re.compile(r"/alerts\?limit=1&")):  # the page has learned which alerts are old
        page = visit.open(stream)
    expect(page.locator("pre")).to_contain_text(f"{service.url}/v1/streams/{stream.name}/documents")
    stream.load(quiet)
    expect(page.locator(".summary")).to_contain_text("1,200 documents")
    stream.load(burst(quiet[-1]))
    expect(page.get_by_role("status")).to_contain_text("New alert")
    expect(page.get_by_role("group", name="Alerts").get_by_role("link")).not_to_have_count(0)
    expect(visit.card("Latest alerts")).to_contain_text("volcano")


def test_a_word_is_ignored_and_a_topic_muted_and_merged_in_place(visit, service):
    stream = service.stream(stop_words=["other"]).load(story())
    harbour, bakery = topic_of(stream, "ferry"), topic_of(stream, "yeast")
    page, word = visit.open(stream, f"topics/{harbour['id']}"), harbour["words"][0]["word"]

    visit.press(f"Ignore the word “{word}”")
    expect(page.get_by_role("button", name=f"Stop ignoring “{word}”")).to_be_visible()
    expect(visit.card("Words").get_by_role("button", name=word, exact=True)).to_have_count(0)
    assert stream.get()["settings"]["stop_words"] == ["other", word]

    visit.press("Mute")
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    assert stream.get(f"/topics/{harbour['id']}")["muted"]

    visit.press("Merge")
    page.get_by_role("dialog").locator(f"[type=radio][value='{bakery['id']}']").check()
    visit.press("Merge")
    expect(visit.card("Lineage")).to_contain_text("Absorbed")
    assert stream.get(f"/topics/{harbour['id']}")["id"] == bakery["id"]


def test_a_webhook_is_added_and_tested_and_a_sensitivity_previewed(visit, service):
    stream = service.stream().load(story())
    page = visit.open(stream, "alerts")
    with Receiver() as receiver:
        visit.press("Add a webhook")
        page.get_by_label("Address").fill(receiver.url)
        visit.press("Add")
        expect(page.get_by_role("dialog", name="Webhook added")).to_contain_text("whsec_")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("status").last).to_contain_text("The test arrived.")
        assert len(receiver.received) == 1

    page.get_by_role("slider").press("End")
    visit.press("Preview")
    expect(visit.card("Sensitivity")).to_contain_text(re.compile("At 10: .*(volcano|eruption)"))
    assert stream.get()["settings"]["sensitivity"] == 1
    visit.press("Apply")
    expect(page.get_by_text("Sensitivity is now 10.")).to_be_visible()
    assert stream.get()["settings"]["sensitivity"] == 10


def test_a_fit_is_started_and_every_view_reads_it(visit, service):
    stream = service.stream().load(story())
    page = visit.open(stream, "fits")
    page.get_by_role("spinbutton", name="Topics").fill("3")
    page.get_by_role("combobox", name="Period").select_option("1w")  # longer than the views would choose
    visit.press("Start the fit")
    page.get_by_role("link", name="Explore").click(timeout=240_000)  # a first fit waits for its kernels to compile
    expect(visit.card("Topics over time").locator(".legend a")).to_have_count(3)

    visit.card("Topics over time").locator(".legend a").first.click()
    expect(visit.card("Words through time").locator(".word").first).to_be_visible()
    expect(visit.card("Word paths").get_by_role("application")).to_be_visible()
    expect(page.get_by_role("button", name="Rename")).to_have_count(0)
    for view in ("Compare", "Documents", "Topics"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(visit.drawn().get_by_label("Model")).to_have_value(stream.get("/fits")["fits"][0]["id"])
        assert page.locator(".message.failed").count() == 0
    page.get_by_label("Model").select_option("Live model")
    expect(page.get_by_role("link", name=topic_of(stream, "ferry")["label"])).to_be_visible()


def test_a_wrong_address_is_explained(visit, news):
    visit.refusals.update((404, 422))
    expect(visit.open(news, "topics/999999").get_by_role("alert")).to_contain_text("999999")
    expect(visit.open(news, "overview?start=someday").get_by_role("alert").first).to_contain_text("someday")
    expect(visit.open(news, "nowhere").locator("main")).to_contain_text("no such page")
    expect(visit.open(Stream(None, "absent")).locator("main")).to_contain_text("no stream named absent")


def test_a_key_is_asked_for_and_then_a_first_file(browser, tmp_path):
    command = [*COMMAND, "keys", "create", "--scope", "admin", "--data", tmp_path]
    key = subprocess.run(command, capture_output=True, text=True, check=True, env=clean_environment()).stdout.strip()
    with Service(tmp_path) as guarded, Visit(browser, guarded.url) as visit:
        visit.refusals.add(401)
        page = visit.page
        page.goto(guarded.url)
        page.get_by_label("Key").fill("wrong")
        visit.press("Continue")
        expect(page.get_by_role("alert")).to_contain_text("key")
        page.get_by_label("Key").fill(f" {key} ")
        visit.press("Continue")
        expect(page.locator("pre")).to_contain_text("Bearer $TOPICTIDE_KEY")

        file = {"name": "Städte 2021.csv", "mimeType": "text/csv", "buffer": b"text\nferry leaves harbour\n"}
        page.locator("[type=file]").set_input_files(file)
        page.get_by_role("link", name="See its topics").click()
        expect(page.locator(".summary")).to_contain_text("1 document")
        expect(page.get_by_role("heading", level=1)).to_have_text("stadte-2021")


def test_the_api_reference_needs_no_other_host(visit, service):
    reply = visit.page.goto(f"{service.url}/docs")
    expect(visit.page.get_by_text("/v1/streams/{stream}/trends").first).to_be_visible()
    assert "script-src 'self';" in reply.headers["content-security-policy"]
