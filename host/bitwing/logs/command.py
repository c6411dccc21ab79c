"""`bitwing replay`."""

from collections.abc import Sequence
from pathlib import Path

from bitwing.compiler.own import load_kernels
from bitwing.console import progress
from bitwing.errors import InputError
from bitwing.logs.export import exporting
from bitwing.logs.replay import Log
from bitwing.logs.report import replay_facts, replay_text
from bitwing.logs.review import Request, Review, catalogue
from bitwing.logs.scanner import holds_pages
from bitwing.logs.summary.text import summary_text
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
    signals: str | Sequence[str] = (),
    list_signals: bool = False,
    flight: int | None = None,
    from_s: float | None = None,
    until_s: float | None = None,
) -> Report:
    """Recomputes a recorded flight, confirms each tick and summarises it, or tries changed code.

    Given a table of recorded sensors and an airframe, it runs the estimator on them.
    """
    csv, ulog, plot = map(optional_path, (csv, ulog, plot))
    check_plot_path(plot)
    lists = [signals] if isinstance(signals, str) else signals
    items = [item for each in lists for item in each.split(",") if item.strip()]
    request = Request(flight, plot, items, from_s, until_s)
    if list_signals and (csv or ulog or plot or flight):
        raise InputError("--list-signals only lists; leave out --csv, --ulog, --plot and --flight")
    note_outputs(csv, ulog, plot)
    modules = [load_kernels(Path(path)) for path in kernels]
    if _is_table(Path(log)):
        if request.shapes_plot or list_signals or flight:
            raise InputError(
                f"{log} is a table of sensors; --signals, --list-signals, --flight, --from-s "
                "and --until-s are for a log"
            )
        # Imported here, since a log needs none of the models.
        from bitwing.logs.recorded import replay_recording

        return replay_recording(
            Path(log), None if airframe is None else str(airframe), modules, csv, ulog, plot
        )
    with open_input(Path(log)) as file:
        opened = Log(file, str(log))
        flown = opened.flown
        variant = choose_variant(flown, None if airframe is None else str(airframe), modules)
        if list_signals:
            names = catalogue(flown, variant).names
            return Report({"signals": names}, "\n".join(names))
        review = Review(request, variant)
        with (
            exporting(flown, variant and variant.tick_for(flown), csv, ulog) as sink,
            progress(f"Replaying {log}", opened.size) as advance,
        ):
            findings = opened.replay(sink, variant, advance, review.add)
            summary = review.finish()
    facts = replay_facts(flown, findings, variant)
    facts["summary"] = summary
    paragraphs = [replay_text(flown, findings, variant), summary_text(summary)]
    if plot and not summary["plotted_flight"]:
        paragraphs.append(f"The log is too short to plot, so {plot} was not written.")
    return Report(facts, "\n\n".join(paragraphs), facts["passed"])


def _is_table(path: Path) -> bool:
    """A serial logger may give a log the name of a text file. A pipe can be read only once."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    if not path.is_file():
        return True
    with open_input(path) as file:
        return not holds_pages(file)
