"""The commands, called from Python."""

import pytest

from bitwing.commands import BitwingError, flash, hil, replay, verify
from support import ROOT, installed_port


def test_a_program_flashes_verifies_flies_and_replays(tmp_path, capsys):
    kernels, log = [ROOT / "examples" / "height_filter.py"], tmp_path / "flight.bwlog"
    with installed_port() as port:
        flashed = flash("micro-quad", port, kernels=kernels)
        verified = verify(board=port, kernels=kernels, cases=400)
        flown = hil("micro-quad", port, seconds=0.2, log=str(log))
    replayed = replay(log, csv=str(tmp_path / "flight.csv"))
    assert [each.passed for each in (flashed, verified, flown, replayed)] == [True] * 4
    assert verified.facts["proved"] == {"follow": True}
    assert flown.facts["ticks"] == replayed.facts["ticks"] == 100
    assert replayed.text.startswith("micro-quad: 100 ticks, 0 mismatches, 0 gaps.\n\nFlight: 0.1 s")
    assert capsys.readouterr().out == ""


def test_an_error_is_raised_and_no_output_replaces_an_input(tmp_path):
    log = tmp_path / "flight.bwlog"
    log.write_bytes(content := (ROOT / "tests" / "stored" / "version-1.bwlog").read_bytes())
    with pytest.raises(BitwingError, match=r"flight\.bwlog"):
        replay(log, csv=log)
    assert log.read_bytes() == content
    with pytest.raises(BitwingError, match="neither a file nor"):
        hil("quad", scenario="loop")
