"""The manual's snippets and commands run as they are written."""

import re
import shlex
import shutil
import tomllib
from contextlib import nullcontext

import pytest
import typer

from airframe_files import bundled
from bitwing.airframe.reader import load_airframe
from bitwing.cli import app
from bitwing.hil.scenario import load_scenario
from bitwing.link.board import open_board
from support import ROOT, installed_port, module_from

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTE = "result = []\ndef note(*values): result.extend(map(str, values))\n"
PORT, ON_BOARD = "/dev/ttyACM0", "# On the board"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


@pages_with("python")
def test_snippets_run(page, tmp_path, capsys, monkeypatch, bitwing):
    monkeypatch.syspath_prepend(ROOT / "examples")
    for source in blocks(page, "python"):
        if source.startswith(ON_BOARD):
            with installed_port() as port:
                for path in re.findall(r"after flashing (\S+)", source):
                    assert (
                        bitwing("flash", "quad", "--board", port, "--kernel", ROOT / path).status
                        == 0
                    )
                with open_board(port) as board:
                    printed = board.repl.run(NOTE + source.replace("print(", "note("), 10)
        else:
            module_from(tmp_path, source, "snippet")
            printed = capsys.readouterr().out
        assert bool(printed) == ("print(" in source)


@pytest.mark.slow
@pages_with("sh")
def test_commands_succeed(page, bitwing, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    script = "".join(blocks(page, "sh"))
    with installed_port() if PORT in script else nullcontext(PORT) as port:
        for line in script.splitlines():
            program, *arguments = shlex.split(line.replace(PORT, port), comments=True)
            result = bitwing(*arguments)
            assert (program, result.status) == ("bitwing", 0), result.err


@pages_with("text")
def test_the_commands_that_are_not_run_have_those_options(page):
    """They need hardware, or take too long."""
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^bitwing (.*)", "".join(blocks(page, "text")), re.M):
        name, *arguments = shlex.split(line, comments=True)
        known = {option for each in commands[name].params for option in each.opts}
        assert {each for each in arguments if each.startswith("--")} <= known, line


def test_the_scenario_passes(bitwing, tmp_path):
    (text,) = blocks(ROOT / "docs" / "scenarios.md", "toml")
    (path := tmp_path / "own.toml").write_text(text)
    assert load_scenario(str(path)).seconds == 2
    assert bitwing("hil", "quad", "--scenario", path, "--json").json["passed"]


def test_the_tick_flies(bitwing, tmp_path):
    (text,) = blocks(ROOT / "docs" / "own-tick.md", "python")
    (path := tmp_path / "own.py").write_text(text)
    assert bitwing("verify", "--kernel", path, "--cases", 1).status == 0
    assert bitwing("hil", "quad", "--kernel", path, "--seconds", 3).status == 0


def test_the_listed_settings_are_the_defaults(tmp_path, bitwing):
    bitwing("new", path := tmp_path / "own.toml", "--like", "glider")
    before, lines = load_airframe(str(path)).control, ["[control]"]
    for page in ("flight-loop.md", "multirotor.md"):
        settings = (ROOT / "docs" / page).read_text().split("## Settings")[1]
        table = next(each for each in settings.split("\n\n") if "Key of `[control]`" in each)
        for keys, values in re.findall(
            r"^\| (`.*`) \| ([\d., ]+) \| (?!Lists|One more)", table, re.M
        ):
            lines += map("{} = {}".format, re.findall(r"\w+", keys), values.split(", "))
    path.write_text("\n".join([path.read_text(), *lines]))
    assert len(lines) > 10
    assert load_airframe(str(path)).control.model_dump() == before.model_dump()


def test_the_channels_are_read(tmp_path, bitwing):
    bitwing("new", path := tmp_path / "own.toml")
    path.write_text(path.read_text() + blocks(ROOT / "docs" / "flight-loop.md", "toml")[0])
    assert load_airframe(str(path)).control.radio.numbers == [1, 2, 4, 3, 5, 6]


def test_the_navigators_switch_is_read(tmp_path, bitwing):
    bitwing("new", path := tmp_path / "own.toml")
    (switch,) = blocks(ROOT / "docs" / "navigation.md", "toml")
    path.write_text(f"{path.read_text()}[control]\nnavigation = true\n{switch}")
    assert (
        bitwing("hil", path, "--board", "desktop", "--scenario", "hold", "--seconds", 2).status == 0
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+)\.md", PAGES[0].read_text().split("## Manual")[1]))
    assert listed == {page.stem for page in PAGES[1:]}


def test_the_wiring_is_five_inchs():
    (text,) = blocks(ROOT / "docs" / "wiring.md", "toml")
    assert tomllib.loads(text)["board"] == bundled("five-inch")["board"]
