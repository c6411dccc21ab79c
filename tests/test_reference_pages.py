"""The generated pages, the wiring picture and the table of parts agree with the code."""

import re
from xml.etree import ElementTree

import pytest

import api_page
import signals_page
from bitwing import pinout
from bitwing.airframe import parts
from bitwing.airframe.reader import load_airframe
from bitwing_core.control import outputs
from flights import baked
from support import ROOT

DOCS = ROOT / "docs"
SVG = "{http://www.w3.org/2000/svg}"
GROUND_PINS = {3, 8, 13, 18, 23, 28, 33, 38}
SUPPLY_PINS = {36: "3V3", 39: "VSYS"}
# A tick's stages and records, and the module that `flash` writes, have pages of their own.
ELSEWHERE = ("bitwing_core.control", "bitwing_board.wiring", "bitwing_board.own.")


@pytest.mark.parametrize("tool", [api_page, signals_page], ids=["api", "signals"])
def test_a_generated_page_is_not_stale(tool):
    assert tool.PAGE.read_text() == tool.page(), "run `make docs`"


def test_a_public_name_needs_a_summary_line(tmp_path, monkeypatch):
    (folder := tmp_path / "host" / "bitwing").mkdir(parents=True)
    (folder / "bare.py").write_text('class Known:\n    """It is."""\n    def unknown(self): ...\n')
    monkeypatch.setattr(api_page, "ROOT", tmp_path)
    monkeypatch.setattr(api_page, "PUBLIC", {"All": {"bitwing.bare": "Known"}})
    with pytest.raises(api_page.NoSummaryError, match=r"Known\.unknown"):
        api_page.page()


def test_the_api_page_has_all_that_the_manual_and_the_examples_import():
    sources = [*DOCS.glob("*.md"), *(ROOT / "examples").glob("*.py")]
    text = "\n".join(path.read_text() for path in sources)
    listed = set(re.findall(r"`(?:\w+\.)*(\w+)", api_page.PAGE.read_text()))
    imports = re.findall(r"^from (bitwing[\w.]*) import (.*)", text, re.M)
    assert len(imports) > 50
    for module, names in imports:
        if not module.startswith(ELSEWHERE):
            assert set(names.split(", ")) <= listed, module


def test_the_signals_page_explains_every_bit_of_a_ticks_status():
    flags = {name for name, value in vars(outputs).items() if type(value) is int and value >= 256}
    assert flags - {"SMALL_MAX"} == set(signals_page.STATUS_BITS)


def test_the_signals_page_has_a_compiled_ticks_own_names():
    text = signals_page.PAGE.read_text()
    fields = {}
    for slot in baked("quad").tick.state:
        fields.setdefault(slot.field, slot.name)
    assert [name for name in fields.values() if f"| `{name}`" not in text] == []


@pytest.fixture(scope="module")
def picture():
    """Its groups, by their ids."""
    root = ElementTree.parse(DOCS / "wiring.svg").getroot()
    return {group.get("id"): group for group in root.findall(f"{SVG}g")}


def header(picture):
    """The number and the name of the pin at each place."""
    return {
        (int(pad.get("cx")), int(pad.get("cy"))): (int(number.text), name.text)
        for pad, number, name in picture["header"]
    }


def wires(picture):
    """Each one's part, its path, and the number and the name of the pin that it starts on."""
    for part, group in picture.items():
        for path in group.findall(f"{SVG}path"):
            _, x, y, *_ = path.get("d").split()
            yield part, path, *header(picture)[int(x), int(y)]


def test_the_pictures_header_is_a_picos(picture):
    pins = header(picture)
    left = sorted(place for place in pins if place[0] == min(pins)[0])
    right = sorted(pins.keys() - left, reverse=True)
    numbers, names = zip(*(pins[place] for place in left + right), strict=True)
    assert numbers == tuple(range(1, 41))
    assert {n for n, name in enumerate(names, 1) if name.endswith("GND")} == GROUND_PINS
    assert [name for name in names if name.startswith("GP")] == [f"GP{n}" for n in pinout.PINS]
    assert [names[n - 1] for n in (1, 20, 21, 31, 34)] == ["GP0", "GP15", "GP16", "GP26", "GP28"]


def test_the_pictures_wires_are_five_inchs(picture):
    drawn = {}
    for part, path, number, name in wires(picture):
        if path.get("class") == "ground":
            assert number in GROUND_PINS
        elif path.get("class") == "power":
            assert SUPPLY_PINS[number] == name
        else:
            drawn[part, path.get("data-key")] = int(name.removeprefix("GP"))
    assert drawn == load_airframe("five-inch").board.pins


def test_the_pictures_parts_and_motors_are_five_inchs(picture):
    airframe = load_airframe("five-inch")
    for key in ("imu", "barometer", "receiver", "motors"):
        words = "".join(picture[key].itertext()).lower().replace("-", "")
        assert getattr(airframe.board, key).part in words
    labels = [each.text for each in picture["motors"].iter(f"{SVG}text") if ": " in each.text]
    assert labels == [
        f"{n}: {'front' if each.position_m.x > 0 else 'rear'} "
        f"{'right' if each.position_m.y > 0 else 'left'}, {each.spin}"
        for n, each in enumerate(airframe.rotor["main"].mounts, 1)
    ]


def test_new_wires_a_quadcopter_as_the_picture_does(bitwing, tmp_path):
    sizes = "--propeller", "5x4.3x3", "--motor", "2207 1750Kv", "--battery", "4S 1500mAh"
    bitwing("new", path := tmp_path / "own.toml", *sizes, "--mass-g", 650, "--frame-mm", 225)
    own, drawn = load_airframe(str(path)), load_airframe("five-inch")
    assert own.board == drawn.board
    for ours, theirs in zip(own.rotor["main"].mounts, drawn.rotor["main"].mounts, strict=True):
        assert ours.spin == theirs.spin
        assert list(map(float, ours.position_m)) == pytest.approx(
            list(map(float, theirs.position_m)), abs=0.01
        )


def test_the_table_of_parts_has_each_that_a_file_can_name():
    listed = set(re.findall(r"\| `(\w+)` \|", (DOCS / "parts.md").read_text()))
    assert listed - {"part"} == {*parts.PARTS, *parts.DSHOT_RATES, "pwm"}
