"""How long `flash` takes, how busy `verify` keeps a 115,200-baud line, and how soon faults show."""

import os
import subprocess
import sys
import time

from bitwing.profiles import profile
from bitwing.virtual.board import powered
from bitwing.virtual.line import Line, through

BAUD = 115_200


def timed(*arguments: str) -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "bitwing", *arguments], capture_output=True)
    return time.monotonic() - start


with powered(profile("virtual:m0"), None) as (board_port, _):
    for what in ("first", "unchanged"):
        print(f"{what} flash: {timed('flash', 'quad', '--board', board_port):.1f} s")
    line = Line(BAUD)
    with through(line, board_port) as port:
        seconds = timed("verify", "--board", port)
    towards, back = (count * 10 / BAUD / seconds for count in line.carried)
    print(f"verify: {seconds:.0f} s, line busy {towards:.0%} to the board and {back:.0%} from it")

print(f"silent port refused: {timed('verify', '--board', os.ttyname(os.openpty()[1])):.1f} s")
