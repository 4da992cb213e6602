"""review.html in a browser. A whole round is in tests/pipelines/test_checking.py."""

import base64
import csv
import io

import pytest
from PIL import Image

from browser import DARK, PHONE, scrolls_sideways, serious_violations
from candor.readers.partial_labels.other_answers import other_answers
from candor.reporting.review import review_page
from candor.runtime.formulas import unescaped

TREES = ["ash", "elm", "oak"]
MANY = [
    f"{thing}_{event}"
    for thing in ["card", "cash", "pin", "top_up", "transfer", "refund", "café"]
    for event in "abcdefghijk"
]
# The page waits a moment after each answer. Here that moment lasts until the test calls `settle`.
STILL = "window.timers = []; window.setTimeout = (then) => timers.push(then);"
BLOCKED = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError'); } });"
FILL = """() => {
  for (let size = 2 ** 22, key = 0; size >= 1; key++) {
    try { localStorage.setItem(key, "x".repeat(size)); } catch { size /= 2; }
  }
}"""


def picture(width, height):
    Image.new("RGB", (width, height), "teal").save(content := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"


@pytest.fixture
def write(tmp_path):
    def written(rows=range(5), *, earlier=(), classes=TREES, name="trees", table="t", text="a text", pictures=()):
        places = [*rows, *dict(earlier)]
        form = {
            "id": [f"r{place}" for place in places],
            "candidates": ["|".join(classes[:2])] * len(places),
            "label": [""] * len(rows) + list(dict(earlier).values()),
            "sample": ["random"] * len(places),
            "guess": [""] * len(places),
            "row_key": [f"k{table}{place}" for place in places],
        }
        shown = [{"classes": [0, 1], "pictures": list(pictures), "values": [("note", text)]}] * len(rows)
        others = list(other_answers(classes).values())
        html = review_page(
            form, shown, places=places, classes=classes, other_answers=others, name=name, table_hash=table
        )
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.html").write_text(html, encoding="utf-8")
        return path

    return written


def settle(page):
    page.evaluate("window.timers?.splice(0).forEach((then) => then())")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def download(page):
    with page.expect_download() as started:
        page.click("#save")
    return started.value.path()


def saved(page):
    """The label of each id that has one."""
    with download(page).open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row["label"] for row in csv.DictReader(file) if row["label"]}


def asks_before_leaving(page):
    asked = []

    def leave(dialog):
        asked.append(dialog.type)
        dialog.accept()

    page.on("dialog", leave)
    page.reload()
    page.remove_listener("dialog", leave)
    return asked == ["beforeunload"]


def test_two_tabs_keep_each_others_answers(write, open_page):
    first = open_page(path := write(), script=STILL)
    second = open_page(path, beside=first, script=STILL)
    press(first, "1", "2")
    press(second, "ArrowRight", "ArrowRight", "3")
    first.wait_for_selector("#count:text('3 of 5')")
    press(first, "ArrowLeft", "Backspace")
    second.wait_for_selector("#count:text('2 of 5')")
    press(second, "?")
    first.wait_for_selector("#count:text('3 of 5')")
    assert saved(first) == saved(second) == {"r0": "ash", "r2": "oak", "r3": "Can't tell"}


def test_no_row_is_answered_unseen(write, open_page):
    page = open_page(write(range(9)), script=STILL, has_touch=True)
    box = page.locator("#choices button").first.bounding_box()
    spot = box["x"] + 9, box["y"] + 9

    def slow_double_click():
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            settle(page)

    def hold(key):
        for _ in range(4):
            page.keyboard.down(key)
            settle(page)
        page.keyboard.up(key)

    slips = [
        lambda: page.mouse.dblclick(*spot),
        slow_double_click,
        lambda: [page.touchscreen.tap(*spot) for _ in range(2)],
        lambda: [page.keyboard.press(key) for key in "12"],
        lambda: hold("1"),
        lambda: [page.focus("#choices button"), hold("Enter")],
        lambda: [page.mouse.click(*spot), settle(page), press(page, "Space", "Enter")],
    ]
    for count, slip in enumerate(slips, start=1):
        slip()
        settle(page)
        assert page.inner_text("#count") == f"{count} of 9 answered"
    assert set(saved(page).values()) == {"ash"}


def test_answers_outlive_a_reload_and_the_page_asks_before_it_is_left_unsaved(write, open_page):
    page = open_page(write(), script=STILL)
    press(page, "1", "!")
    assert (page.inner_text("#unsaved"), asks_before_leaving(page)) == (", 2 not saved", True)
    assert page.inner_text("#place") == "Row 3, id r2"
    assert saved(page) == {"r0": "ash", "r1": "None of these"}
    assert not asks_before_leaving(page)
    press(page, "ArrowLeft", "Backspace")
    assert asks_before_leaving(page)


def test_undo_brings_back_an_answer_and_skipped_rows_come_again(write, open_page):
    page = open_page(write(range(3)), script=STILL)
    press(page, "ArrowRight", "1", "ArrowLeft", "2", "Control+z", "Backspace", "Control+z")
    assert saved(page) == {"r1": "ash"}
    assert "You skipped 1 row." in page.inner_text("#notice")
    press(page, "ArrowRight", "3", "2")
    assert page.inner_text("#notice") == "All rows are answered. Save your answers."
    assert saved(page) == {"r0": "elm", "r1": "ash", "r2": "oak"}


@pytest.mark.parametrize("storage", ["blocked", "full"])
def test_without_storage_the_page_says_so_and_a_saved_file_carries_the_work_on(write, open_page, storage):
    classes = ['=a, "b"\nc', "elm", "oak"]
    page = open_page(write(classes=classes), script=STILL + BLOCKED * (storage == "blocked"))
    if storage == "full":
        page.evaluate(FILL)
    press(page, "1", "?", "2")
    assert "cannot keep your answers" in page.inner_text("#danger")
    file = download(page)
    assert not asks_before_leaving(page)
    assert page.inner_text("#count") == "0 of 5 answered"
    press(page, "ArrowRight", "ArrowRight", "3")
    page.set_input_files("#file", file)
    page.wait_for_selector("#notice:has-text('Loaded 2 answers. Keep that file')")
    assert saved(page) == {"r0": f"'{classes[0]}", "r1": "Can't tell", "r2": "oak"}
    other = open_page(write(classes=classes, table="other"), beside=page)
    other.set_input_files("#file", file)
    other.wait_for_selector("#notice:has-text('Loaded 0 answers')")


def test_a_later_round_keeps_the_answers_that_its_run_was_not_given(write, open_page):
    first = open_page(write(range(3)), script=STILL)
    press(first, "1", "2", "3")
    later = open_page(write([7, 1], earlier={0: "oak"}), beside=first, script=STILL)
    assert later.inner_text("#count") == "1 of 2 answered"
    assert "Also save 1 answer from another page" in later.inner_text("#strays")
    press(later, "1")
    assert saved(later) == {"r7": "ash", "r1": "elm", "r0": "oak", "r2": "oak"}
    later.uncheck("#carry")
    assert "r2" not in saved(later)


def test_each_page_names_its_data_set_and_keeps_to_its_own_answers(write, open_page, tmp_path):
    trees = open_page(write(), script=STILL)
    press(trees, "1")
    birds = open_page(write(name="birds", table="b"), beside=trees)
    assert [page.title() for page in (trees, birds)] == ["Check 5 rows of trees", "Check 5 rows of birds"]
    assert (birds.inner_text("h1"), saved(birds)) == ("Check 5 rows of birds", {})
    assert tmp_path.name in birds.inner_text("#folder")


def test_another_class_is_found_as_you_type(write, open_page):
    page = open_page(write(classes=MANY), script=STILL)
    offered = page.locator("#choices bdi").all_inner_texts
    assert (len(MANY), offered()) == (77, MANY[:2])
    page.keyboard.type("UP K")
    assert offered() == ["top_up_k"]
    press(page, "Enter")
    assert (page.input_value("#name"), offered()) == ("", MANY[:2])
    page.keyboard.type("cafe")
    press(page, "ArrowDown", "Enter", "/")
    page.keyboard.type("1?!")  # in the field, these are no answers
    press(page, "Enter", "Backspace")
    assert (offered(), page.inner_text("#matches")) == ([], "No class has that in its name.")
    page.click("#next")
    assert page.input_value("#name") == ""
    page.click("#name")
    press(page, "Enter")
    assert offered() == MANY
    page.keyboard.type("f")
    assert offered()[:2] == ["card_f", "cash_f"]  # a word that starts so comes before transfer and refund
    page.click("#choices button:has-text('pin_f')")
    assert saved(page) == {"r0": "top_up_k", "r1": "café_b", "r3": "pin_f"}


@pytest.mark.parametrize(
    ("classes", "keys", "labels"),
    [(["1", "0", "5"], "052", ["0", "5"]), (["10", "20", "1"], "1b", ["20"]), (TREES, "a3", ["oak"])],
)
def test_a_digit_never_stands_for_another_number(write, open_page, classes, keys, labels):
    press(page := open_page(write(classes=classes), script=STILL), *keys)
    assert list(saved(page).values()) == labels


def test_tab_and_enter_are_enough(write, open_page):
    page = open_page(write(), script=STILL)
    press(page, *["Tab"] * 4, "Enter", *["Tab"] * 4, "Space", "Shift+Tab")
    with page.expect_download() as started:
        press(page, "Enter")
    assert "r0,ash|elm,elm,random,kt0\nr1,ash|elm,Can't tell," in started.value.path().read_text(encoding="utf-8")


def test_text_stays_text(write, open_page):
    odd = "</script><!--<img src=x onerror=document.title=1> {{ 7 * 7 }} \u2028 & ${1}"
    classes = [odd, "Can't tell", "@sum(1)", "__proto__", *MANY]
    page = open_page(write(classes=classes, name=odd, text=odd), script=STILL)
    assert [page.text_content(part) for part in ("h1", "dd", "#choices bdi")] == [f"Check 5 rows of {odd}", odd, odd]
    press(page, "1", "2", "?")
    for typed in ("sum(", "proto"):
        page.keyboard.type(typed)
        press(page, "Enter")
    labels = list(saved(page).values())
    assert (labels[3], page.locator("img").count()) == ("'@sum(1)", 0)
    assert unescaped(labels) == [odd, "Can't tell", "Can't tell (not a class)", "@sum(1)", "__proto__"]


@pytest.mark.parametrize("classes", [MANY[:10], MANY], ids=["10 classes", "77 classes"])
def test_a_picture_and_its_answers_fit_a_phone(write, open_page, classes):
    page = open_page(write(classes=classes, pictures=[picture(480, 640)]), **PHONE)
    for width, height in ((360, 640), (740, 360)):
        page.set_viewport_size({"width": width, "height": height})
        image, *controls = [each.bounding_box() for each in page.locator("img, main :is(button, input):visible").all()][
            1:
        ]
        assert max(box["y"] + box["height"] for box in (image, *controls)) <= height
        assert (image["height"] > 170, min(box["height"] for box in controls) >= 44) == (True, True)
        assert page.eval_on_selector_all("#row, #choices", "all => all.every((e) => e.scrollHeight <= e.clientHeight)")
        assert not scrolls_sideways(page)


@pytest.mark.parametrize("options", [{}, PHONE | DARK], ids=["light", "dark phone"])
def test_it_is_accessible(write, open_page, options):
    page = open_page(write(classes=MANY, text="word " * 900, pictures=[picture(8, 8)]), script=BLOCKED, **options)
    press(page, "1", "ArrowLeft", "c")
    page.wait_for_selector("#others [aria-disabled=false]")
    assert serious_violations(page) == {}
    is_dark = page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    assert is_dark == bool(options)
