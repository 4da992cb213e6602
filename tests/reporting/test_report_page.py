"""The report in a browser, and its size on large results."""

import base64
import gzip
import json
import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pandas
import pytest
from playwright.sync_api import expect

from browser import DARK, PHONE, scrolls_sideways, serious_violations
from candor.reporting.doubtful_rows import CONTENT, Doubts
from candor.reporting.node_lookup import node_index
from candor.reporting.records import Record
from candor.reporting.run_report import run_report
from support import ROOT, rows_of, run

MARKUP = "</script><img src=x onerror=alert(1)>&amp;\"'"


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Three annotators vote on 90 rows. The first row has no vote and is dropped."""
    folder, rng = tmp_path_factory.mktemp("labels"), np.random.default_rng(0)
    truth, classes = rng.integers(3, size=90), np.array(["oak", "elm", "<i>ash</i>"])
    table = pandas.DataFrame({"id": [f"={n}a" for n in range(90)], "size": (truth + rng.normal(0, 0.5, 90)).round(3)})
    table["note"] = [f"a {'Zoë' if n % 2 else MARKUP} planted tree number {n} of the park" for n in range(90)]
    for name, errs in (("ann", 0.2), ("bob", 0.3), ("cy", 0.6)):
        table[f"by_{name}"] = ["", *classes[np.where(rng.random(90) < errs, rng.integers(3, size=90), truth)][1:]]
    table.to_csv(path := folder / "my trees #1.csv", index=False)
    options = ["dataset.candidates=by_*", "dataset.text=note", "dataset.encoder=tfidf", "dataset.empty_sets=drop"]
    return run(folder / "run", "dataset=table", f"dataset.path='{path}'", *options, "dataset.folds=2", "method=pl_knn")


def stored(name, folder, **tables):
    """A released run's record, beside generated tables and their report."""
    for file, table in tables.items():
        table.to_csv(folder / f"{file}.csv", index=False)
    record = replace(Record.read(ROOT / "tests/stored/format4" / name), folder=folder)
    return replace(record, files={path.name: "" for path in folder.iterdir()})


def report_of(record):
    run_report(record).write(record.folder)
    return record.folder / "report.html"


@pytest.fixture(scope="module")
def forecast(tmp_path_factory):
    rows = [[f"n{n}", f"n{n + 1}", 0.5 - n / 100, f"both know m{n}"] for n in range(30)]
    rows += [["n3", MARKUP, 0.1, MARKUP], ["'=SUM(1)", "Zoë", 0.05, "through a > b"]]
    links = pandas.DataFrame(rows, columns=["source", "target", "probability", "evidence"])
    return report_of(stored("forecast", tmp_path_factory.mktemp("forecast"), links=links, repeats=links[:2]))


def cells(listing):
    rows = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return listing.locator("tbody tr").evaluate_all(rows)


def test_each_doubtful_row_is_shown_with_its_own_text_as_text(labels, open_page):
    page = open_page(labels.folder / "report.html")
    page.get_by_role("button", name="Show more").click()
    listed, resolved = cells(page.locator(".listing").first), rows_of(labels.folder / "resolved.csv")
    unsure = {row["id"][1:] for row in resolved if row["label"] and float(row["probability"]) < 0.9}
    doubtful = {row[0] for row in listed if row[-1]}
    assert len(unsure) > 5
    assert unsure <= doubtful
    assert f"marks {len(doubtful)} labels as doubtful" in page.locator(".opening").inner_text()
    for name, content, label, *_ in listed:
        number = int(name[1:-1])
        assert f"{'Zoë' if number % 2 else MARKUP} planted tree number {number} of" in content
        assert label == resolved[number]["label"]
    assert page.locator("main img, main i").count() == 0


def test_the_rows_can_be_searched_and_sorted_by_keyboard(labels, open_page):
    page = open_page(labels.folder / "report.html")
    listing, search = page.locator(".listing").first, page.get_by_label("Search the rows")
    name = next(row[0] for row in cells(listing) if "Zoë" in row[1])
    search.focus()
    page.keyboard.type(f"ZOE {name}")
    assert [row[0] for row in cells(listing)] == [name]
    search.fill("note")  # a column's name is in no row
    expect(listing.get_by_text("Look for the others in resolved.csv")).to_be_visible()
    search.fill("")
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(listing.locator("[aria-sort=ascending]")).to_have_text("probability")
    for key in ["Tab"] * 4 + ["Enter"]:  # on to "Show more"
        page.keyboard.press(key)
    rising = [float(row[3].rstrip("%")) for row in cells(listing)]
    assert (len(rising) >= 50, rising) == (True, sorted(rising))
    for _ in range(2):
        listing.get_by_role("button", name="id", exact=True).press("Space")
    falling = [int(row[0][1:-1]) for row in cells(listing)]
    assert falling == sorted(falling, reverse=True)  # =10a goes after =9a


def test_shares_and_annotators_are_those_of_the_files_and_every_named_file_is_a_link(labels, open_page):
    page = open_page(labels.folder / "report.html")
    shares, annotators = (cells(page.locator(".listing").nth(place)) for place in (1, 2))
    in_file = rows_of(labels.folder / "shares.csv")
    assert dict(shares) == {row["class"]: f"{float(row['share']):.0%}" for row in in_file}
    assert [row[0] for row in annotators] == [row["annotator"] for row in rows_of(labels.folder / "annotators.csv")]
    links = {link.inner_text(): unquote(link.get_attribute("href")) for link in page.locator("a").all()}
    assert {"resolved.csv", "review.html", "to_check.csv", "shares.csv", "my trees #1.csv"} <= links.keys()
    assert [name for name, path in links.items() if (labels.folder / path).resolve(strict=True).name != name] == []
    page.locator("a").evaluate_all("links => links.forEach(link => link.remove())")
    assert not re.findall(r"\S+\.(?:csv|html|json)", page.locator("main").inner_text())


def test_a_report_is_rebuilt_from_its_folder_alone(labels):
    assert run_report(Record.read(labels.folder)).html() == (labels.folder / "report.html").read_text(encoding="utf-8")


def test_a_node_is_looked_up_with_its_links_and_their_evidence(forecast, open_page):
    page = open_page(forecast)
    listing, field = page.locator(".listing").first, page.get_by_label("Look up a node").first
    status = listing.get_by_role("status")
    field.fill("N3")
    expect(status).to_have_text("n3 has 3 proposed links, 2 as the source and 1 as the target.")
    assert cells(listing) == [
        ["n3", "n4", "47%", "both know m3"],
        ["n3", MARKUP, "10%", MARKUP],
        ["n2", "n3", "48%", "both know m2"],
    ]
    for key in ("Tab", "Enter"):  # the other match
        page.keyboard.press(key)
    expect(status).to_have_text("n30 has 1 proposed link.")
    for query, found in {"</script>": f"{MARKUP} has 1", "zoe": "Zoë has 1", "=SUM(1)": "=SUM(1) has 1"}.items():
        field.fill(query)
        expect(status).to_contain_text(found)
    field.fill("nobody")
    expect(listing.get_by_text("only if links.csv proposes a link for it")).to_be_visible()
    field.fill("")
    expect(status).to_have_text("The table shows 12 of 32.")
    assert page.locator(".listing img").count() == 0


@pytest.mark.parametrize("look", [{}, PHONE | DARK], ids=["desktop", "dark phone"])
def test_an_accessibility_checker_finds_nothing_serious(labels, forecast, open_page, look):
    for path in (labels.folder / "report.html", forecast):
        page = open_page(path, **look)
        assert (serious_violations(page), scrolls_sideways(page)) == ({}, False)
    is_inverted = page.locator(".plot img").first.evaluate("chart => getComputedStyle(chart).filter != 'none'")
    assert is_inverted == bool(look)


def test_which_rows_are_doubtful_and_in_what_order():
    resolved = pandas.DataFrame(
        [
            ("a", 0.95, 0.0, False, False, True),
            ("a", 0.6, 0.0, False, False, False),
            ("a", 0.99, 0.9, True, False, True),  # sure, but against the given answer
            ("a", 1.0, 0.0, True, True, True),  # checked, and so final
            (None, None, None, None, None, None),  # dropped
            ("a", 0.8, 0.0, False, False, True),
        ],
        columns=["label", "probability", "suspicion", "outside", "checked", "accept"],
    )
    plain, guaranteed = Doubts(resolved), Doubts(resolved, has_guarantee=True)
    assert (plain.count, plain.places) == (3, [2, 1, 5, 0])
    assert (guaranteed.count, guaranteed.places) == (1, [1, 2, 5, 0])


def test_pictures_are_shown_but_never_fetched(tmp_path, open_page):
    resolved = pandas.DataFrame({"id": range(400), "label": "a", "probability": 0.5, "suspicion": 0})
    resolved = resolved.assign(runner_up="b", candidates="a|b")
    dot = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="
    content = Doubts(resolved).content(lambda place: {"pictures": [dot if place else "elsewhere.png"], "values": []})
    assert len(content) == 300
    (tmp_path / CONTENT).write_text(json.dumps(content))
    page = open_page(report_of(stored("text_votes", tmp_path, resolved=resolved)))
    assert page.locator(".listing img").evaluate_all("all => all.map(picture => picture.naturalWidth)") == [1] * 11


def test_without_direction_a_node_comes_first_in_each_of_its_links(tmp_path, open_page):
    rows = [["a", "b", 0.5, "x | y", ""], ["b", "c", 0.25, "", "through d > e"]]
    links = pandas.DataFrame(rows, columns=["source", "target", "probability", "evidence", "other_evidence"])
    listing = open_page(report_of(stored("ease", tmp_path, links=links))).locator(".listing")
    listing.get_by_label("Look up a node").fill("b")
    expect(listing.get_by_role("status")).to_have_text("b has 2 proposed links.")
    assert cells(listing) == [["b", "a", "50%", "both link to x | y"], ["b", "c", "25%", "through d > e"]]


def test_a_list_that_is_cut_keeps_the_best_link_of_every_node():
    rng = np.random.default_rng(0)
    links = pandas.DataFrame({"source": np.repeat(range(100), 30), "target": rng.integers(100, 300, size=3000)})
    links = links.assign(probability=np.linspace(0.9, 0.1, 3000), evidence=rng.random(3000)).astype(str)
    packed, count = node_index(links, 20_000)
    index = json.loads(gzip.decompress(base64.b64decode(packed)))
    assert len(packed) <= 20_000
    assert 300 <= count == len(index["sources"]) < 3000
    for side in ("source", "target"):
        assert set(links.drop_duplicates(side)["evidence"]) <= set(index["cells"][1])


def test_100_000_doubtful_rows_stay_under_ten_megabytes(tmp_path, open_page):
    rng, count = np.random.default_rng(0), 100_000
    resolved = pandas.DataFrame({"id": np.arange(count), "probability": rng.uniform(0.3, 0.89, count), "suspicion": 0})
    resolved = resolved.assign(label="a", runner_up="b", candidates="a|b")
    row = {"pictures": [], "values": [("text", '<"語&' * 500)] * 20}  # each of these grows in HTML
    (tmp_path / CONTENT).write_text(json.dumps(Doubts(resolved).content(lambda place: row)))
    shares = pandas.DataFrame({"class": np.arange(20_000), "share": 0.1, "low": "", "high": ""})
    annotators = pandas.DataFrame({"annotator": np.arange(20_000), "votes": 5, "reliability": 0.7, "often_says": ""})
    record = stored("text_votes", tmp_path, resolved=resolved, shares=shares, annotators=annotators)
    path = report_of(replace(record, findings=record.findings | {"shares": None}))
    assert path.stat().st_size < 10e6
    page = open_page(path)
    text = page.locator("main").inner_text()
    assert re.search(r"applies to 100,000 rows. This page holds the \d+ that .* resolved.csv has all 100,000", text)
    assert re.search(r"of 20,000, and leaves the rest to shares.csv(?s:.*)leaves the rest to annotators.csv", text)
    assert cells(page.locator(".listing").first)[0][0] == str(resolved["probability"].round(4).idxmin())


def test_lists_of_the_size_of_gowalla_stay_under_ten_megabytes(tmp_path, open_page):
    rng, users = np.random.default_rng(0), np.repeat(np.arange(30_000), 20)
    places, paths = rng.integers(40_000, size=len(users)), rng.integers(40_000, size=(len(users), 6)).tolist()
    links = pandas.DataFrame({"source": users, "target": places, "probability": rng.random(len(users)).round(4)})
    links["evidence"] = ["through {} > {} | {} > {} | {} > {}".format(*path) for path in paths]
    path = report_of(stored("ease", tmp_path, links=links.assign(node=users)))
    assert path.stat().st_size < 10e6
    listing = open_page(path).locator(".listing")
    assert re.search(r"has 600,000 proposed links. This page holds [\d,]+, .* leaves the rest", listing.inner_text())
    listing.get_by_label("Look up a node").fill("29999")
    expect(listing.get_by_role("status")).to_contain_text("20 as the source", timeout=20_000)
    best = links[links["source"] == 29_999].nlargest(3, "probability")
    assert [row[3] for row in cells(listing)[:3]] == best["evidence"].tolist()
