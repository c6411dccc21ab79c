"""`bitwing build`: the files that `flash` installs, written to a folder or shown as viper."""

from collections.abc import Sequence
from pathlib import Path

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.console import messages
from bitwing.deploy.package import ARCHITECTURES, generated_viper, package_files, write_package
from bitwing.deploy.wiring import has_sound_wiring
from bitwing.report import Report
from bitwing.userfiles import one_command
from bitwing.vehicles.flyable import bake_for_board
from bitwing.vehicles.kinds import flight_notes

# A Pico or a Pico 2 can run each of the other architectures.
_NO_PICO = "xtensawin"


@one_command()
def build(airframe: str, out: Path, kernels: Sequence[Path], viper: bool) -> Report:
    """Writes a mip package for each architecture under `out` or, with `viper`, only reports."""
    modules = [load_kernels(path) for path in kernels]
    loaded = load_airframe(airframe)
    baked = bake_for_board(loaded, modules)
    notes = flight_notes(loaded)
    for note in notes:
        messages.print(note)
    if viper:
        source = generated_viper(baked, modules)
        return Report({"viper": source, "notes": notes}, source)
    wired = has_sound_wiring(baked)
    manifests = {
        each: str(
            write_package(
                out / each, package_files(each, baked, modules, wired and each != _NO_PICO)
            )
        )
        for each in ARCHITECTURES
    }
    lines = ["Install the one for your board with `mpremote mip install`:", *manifests.values()]
    return Report({"packages": manifests, "notes": notes}, "\n".join(lines))
