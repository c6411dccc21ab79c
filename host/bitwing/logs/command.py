"""`bitwing replay`."""

from collections.abc import Sequence
from pathlib import Path

from bitwing.compiler.own import load_kernels
from bitwing.console import progress
from bitwing.logs.export import exporting
from bitwing.logs.replay import Log
from bitwing.logs.report import replay_facts, replay_text
from bitwing.logs.variants import choose_variant
from bitwing.output import check_plot_path
from bitwing.readers.recordings import SUFFIXES
from bitwing.report import Report
from bitwing.userfiles import AnyPath, note_outputs, one_command, open_input, optional_path


@one_command()
def replay(
    log: AnyPath,
    *,
    airframe: AnyPath | None = None,
    kernels: Sequence[AnyPath] = (),
    csv: AnyPath | None = None,
    ulog: AnyPath | None = None,
    plot: AnyPath | None = None,
) -> Report:
    """Recomputes a recorded flight and confirms each tick, or tries changed code on its inputs.

    Given a table of recorded sensors and an airframe, it runs the estimator on them.
    """
    csv, ulog, plot = map(optional_path, (csv, ulog, plot))
    check_plot_path(plot)
    note_outputs(csv, ulog, plot)
    modules = [load_kernels(Path(path)) for path in kernels]
    if Path(log).suffix.lower() in SUFFIXES:
        # Imported here, since a log needs none of the models.
        from bitwing.logs.recorded import replay_recording

        return replay_recording(
            Path(log), None if airframe is None else str(airframe), modules, csv, ulog, plot
        )
    with open_input(Path(log)) as file:
        opened = Log(file, str(log))
        flown = opened.flown
        variant = choose_variant(flown, None if airframe is None else str(airframe), modules)
        with (
            exporting(flown, variant and variant.tick_for(flown), csv, ulog, plot) as sink,
            progress(f"Replaying {log}", opened.size) as advance,
        ):
            findings = opened.replay(sink, variant, advance)
    facts = replay_facts(flown, findings, variant)
    return Report(facts, replay_text(flown, findings, variant), facts["passed"])
