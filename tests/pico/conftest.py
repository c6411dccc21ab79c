import os

import pytest

from bitwing.profiles import UF2_VARIABLE
from bitwing.virtual.pico.tools import COMPILER, NODE, NPM


@pytest.fixture(scope="session", autouse=True)
def _pico_tools():
    """The other tests need neither Node nor the Arm compiler."""
    for tools in (NODE, NPM) if os.environ.get(UF2_VARIABLE) else (NODE, NPM, COMPILER):
        if tools.missing():
            pytest.skip(f"{tools.purpose} needs {' and '.join(tools.missing())}")
