"""gpusig ops, and the page that it writes."""

from binding import ROOT


def test_the_reference_page_is_current(gpusig):
    page = (ROOT / "docs" / "operators.md").read_text()
    assert gpusig("ops", "--markdown").stdout.decode() == page, "run: gpusig ops --markdown > docs/operators.md"


def test_shows_what_is_required_and_the_order(gpusig):
    assert "\n  notch=FREQ " in gpusig("ops").stdout.decode()
    text = gpusig("ops", "notch").stdout.decode()
    assert "notch=FREQ[:Q[:HARMONICS]]" in text and "required" in text and "default 30" in text
    assert "did you mean 'notch'" in gpusig("ops", "noch", code=2).stderr
