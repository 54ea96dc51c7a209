from pathlib import Path

# A CUDA kernel has no CPU back end. Its refusal there is in tests/python.
GPU_ONLY = Path(__file__).with_name("test_custom.py")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--backend") == "cpu":
        config.hook.pytest_deselected(items=[item for item in items if item.path == GPU_ONLY])
        items[:] = [item for item in items if item.path != GPU_ONLY]
