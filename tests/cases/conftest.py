from pathlib import Path

# A CUDA kernel has no CPU back end. Its refusal there is in tests/python.
GPU_ONLY = {Path(__file__).with_name(name) for name in ("test_custom.py", "test_mma.py")}


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        if config.getoption("--arrays") == "gpu":
            return item.get_closest_marker("host_arrays") is not None
        return config.getoption("--backend") == "cpu" and item.path in GPU_ONLY

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]
