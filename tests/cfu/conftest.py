import pytest
from pqc_hw.soc import Simulation

from pqc_hw import Config, ToolError


@pytest.fixture(scope="session")
def cfu_soc():
    """The SoC of `pqc-hw soc sim --cfu --no-core`."""
    try:
        return Simulation.standard(Config(), cfu=True, core=False)
    except ToolError as error:
        pytest.fail(str(error), pytrace=False)
