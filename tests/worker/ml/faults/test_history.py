import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worker.ml.faults.history import History


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-100, 100) | st.just(np.nan), min_size=1, max_size=30), st.integers(1, 40), st.data())
def test_windows_equal_the_plain_sums_and_ignore_the_future(values, window, data):
    step = data.draw(st.integers(0, len(values) - 1))
    history, windows = History(np.array(values)[:, None], np.array([step])), np.array([window])
    seen = np.array(values[max(0, step + 1 - window) : step + 1])
    times = np.flatnonzero(~np.isnan(seen))
    if not len(times):
        assert np.isnan(history.means(windows)).all()
        return
    assert history.means(windows).item() == pytest.approx(seen[times].mean(), abs=1e-6)
    assert history.spreads(windows).item() == pytest.approx(seen[times].std(), abs=1e-4)
    if len(times) > 1:
        rise = np.polyfit(times, seen[times], 1)[0] * times.std() * 12**0.5
        assert history.rises(windows).item() == pytest.approx(rise, abs=1e-5)
