import pytest

pytest.register_assert_rewrite("support.checks", "support.jobs", "support.sim")
