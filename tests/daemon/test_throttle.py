import pytest
from groundwire.daemon.http.throttle import Throttle


@pytest.mark.parametrize("rate", [1, 7, 300])
def test_a_minutes_worth_comes_at_once_and_then_refills(rate):
    throttle, start = Throttle(rate), 12345.678
    assert [throttle.wait_for("192.0.2.1", start) for _ in range(rate)] == [0] * rate
    wait = throttle.wait_for("192.0.2.1", start)
    assert wait == pytest.approx(60 / rate)
    assert throttle.wait_for("192.0.2.1", start + wait) == 0
    assert throttle.wait_for("192.0.2.1", start + wait) > 0


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("192.0.2.1", "::ffff:192.0.2.1", True),
        ("2001:db8::1", "2001:db8::2", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
        ("192.0.2.1:50001", "192.0.2.1:50002", True),
    ],
)
def test_who_counts_as_one_client(first, second, same):
    throttle = Throttle(1)
    throttle.wait_for(first, 0)
    assert (throttle.wait_for(second, 0) > 0) == same
