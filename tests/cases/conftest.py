# A CUDA kernel has no CPU back end, and nor has an array on a GPU. Their refusals there are in tests/python.
GPU_ONLY = ["test_custom.py", "test_mma.py", "test_*_resident.py", "test_*_gpu_arrays.py"]


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        if config.getoption("--arrays") == "gpu":
            return item.get_closest_marker("host_arrays") is not None
        return config.getoption("--backend") == "cpu" and any(item.path.match(f"cases/{name}") for name in GPU_ONLY)

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]
