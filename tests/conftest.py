import gc
import json
import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from bitwing.cli import main
from bitwing.cli.process import COLLECTION_THRESHOLD
from support import DATA

NO_DATA = "is not beside the project"

gc.set_threshold(COLLECTION_THRESHOLD)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))


def _without_skips(report):
    """CI installs every tool, so only reference data that is not there can excuse a test."""
    if os.environ.get("BITWING_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if DATA.exists() or NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"BITWING_NO_SKIPS is set. {reason}"
    return report


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def bitwing(capsys):
    """Runs the command line."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run
