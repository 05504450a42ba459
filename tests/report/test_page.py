"""The HTML page."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from kan2hls.report.render import render
from kan2hls.report.typesetting import typeset
from tests.support.reports import AWKWARD, classifier, exported


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.text = source, [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data.strip())

    def values(self, *names):
        return [found[name] for _, found in self.tags for name in names if name in found]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    model = classifier(names=AWKWARD, classes=AWKWARD)
    return Page(render([exported(tmp_path_factory.mktemp("projects"), model, AWKWARD[0])], "html"))


def test_it_has_every_part(page):
    headings = ["Designs", "Accuracy against LUT", "Use of the chip", "Network", "Loss"]
    assert {*headings, "Edge functions", "Formulas", "Confusion on the test rows"} <= set(page.text)
    assert "90.0%" in page.text


def test_it_asks_for_nothing_outside_and_its_links_lead_somewhere(page):
    addresses = page.values("src", "href")
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert {address[1:] for address in addresses if address[0] == "#"} <= set(page.values("id"))
    assert not re.search(r"url\(|@import", page.source)


def test_published_designs_are_marked_with_their_caveats(page):
    chart = ElementTree.fromstring(base64.b64decode(page.values("src")[0].split(",")[1]))
    assert {"KANELÉ", "Tran et al., MLP", "Tran et al., KAN"} <= set(chart.itertext())
    assert any("oversampled before the split" in text for text in page.text)


def test_formulas_are_mathml_in_which_names_stay_text(page):
    tags = {tag for tag, _ in page.tags}
    assert {"math", "msup", "mi"} <= tags
    assert not tags & {"script", "mfenced"}
    assert "sin" in page.text
    assert AWKWARD[0] in page.text


def test_an_edge_that_stays_a_spline_is_a_table_of_cases():
    model = classifier()
    last = Page("".join(typeset(model.schema, model.forms["float"])[-1]))
    assert [tag for tag, _ in last.tags].count("mtable") == last.text.count("else") == 2
