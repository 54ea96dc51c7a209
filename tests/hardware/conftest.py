import pytest


@pytest.fixture(autouse=True)
def _real_gpu(backend):
    if backend != "gpu":
        pytest.skip("needs a real GPU, and --backend gpu")
