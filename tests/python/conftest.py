"""The Python package's tests. They need it installed, or on PYTHONPATH."""

import hypothesis
import pytest

import gpusig

# The same examples each time; --hypothesis-profile=search looks for new ones.
quiet = {"deadline": None, "database": None, "suppress_health_check": list(hypothesis.HealthCheck)}
hypothesis.settings.register_profile("fixed", derandomize=True, max_examples=40, **quiet)
hypothesis.settings.register_profile("search", max_examples=1000, **quiet)
hypothesis.settings.load_profile("fixed")


@pytest.fixture
def backend(device):
    """NumPy arrays go to each backend in turn."""
    before = gpusig.get_device()
    gpusig.set_device(device)
    yield device
    gpusig.set_device(before)
