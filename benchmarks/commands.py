"""Times whole commands on a usual input and on a far larger one. The first is run once
beforehand, to fill the cache.

python benchmarks/commands.py [WORD ...]    only the commands that hold one of these words
"""

import shlex
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

PARTS = '--propeller 5x4.3x3 --motor "2207 1750Kv" --battery "4S 1500mAh"'
PARTS += " --mass-g 650 --frame-mm 225"
# A command, and each value that it is timed with.
COMMANDS = {
    "--help": [""],
    f"new {{}} {PARTS}": ["own.toml"],
    "show {}": ["quad", "flying-wing"],
    "build {} --out package": ["quad", "flying-wing"],
    "verify --operation sqrt --cases {}": ["1"],
    "verify --cases {}": ["2000", "20000"],
    "verify --operation flight --cases {}": ["100000"],
    "flash {} --board virtual:m0": ["quad", "flying-wing"],
    "hil quad --seconds {}": ["0.2", "1", "10"],
    "hil quad --board desktop --seconds {} --log hover.bwlog --overwrite": ["10"],
    "replay hover.bwlog {}": ["", "--plot hover.png"],
    "hil quad --board desktop --scenario radio-loss --runs {}": ["20", "200"],
    "hil flying-wing --board desktop --scenario cruise --runs {}": ["20"],
    "hil five-inch --pins --seconds {}": ["1", "10"],
    "simulate quad --seconds {}": ["10", "100"],
    "check --board {}": ["virtual:pico"],
}


def seconds_for(command: str, folder: str) -> float:
    start = time.monotonic()
    arguments = [sys.executable, "-m", "bitwing", *shlex.split(command)]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return time.monotonic() - start


with TemporaryDirectory() as folder:
    for form, values in COMMANDS.items():
        if any(word in form for word in sys.argv[1:] or [""]):
            seconds_for(form.format(values[0]).replace("own.toml", "first.toml"), folder)
            times = (f"{seconds_for(form.format(value), folder):.1f} s" for value in values)
            print(form.format(" | ".join(values)), "-", "; ".join(times), flush=True)
