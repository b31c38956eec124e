import pytest

pytest.register_assert_rewrite("browser.driving")
