"""The commands, for Python programs. Each returns a `Report`, or raises a `BitwingError`."""

from bitwing.check.command import check
from bitwing.errors import BitwingError
from bitwing.fit.command import fit
from bitwing.flash import flash
from bitwing.hil.command import hil
from bitwing.logs.command import replay
from bitwing.report import Report
from bitwing.verify.command import verify

__all__ = ["BitwingError", "Report", "check", "fit", "flash", "hil", "replay", "verify"]
