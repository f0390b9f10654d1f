import pytest

from apps.operations.addresses import address_of


@pytest.mark.parametrize(("host", "name"), [("0.0.0.0", "127.0.0.1"), ("::", "localhost"), ("::1", "[::1]")])
def test_the_printed_address_is_one_that_a_browser_opens(host, name):
    assert address_of(host, 8000) == f"http://{name}:8000"
