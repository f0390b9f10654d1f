"""Running behind a proxy that ends TLS."""

import re
import sys


def origin_and_host(url: str) -> tuple[str, str]:
    """Those of MINESAFETY_URL, as a browser would send them."""
    parts = re.fullmatch(r"https://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", url.strip().lower())
    if not parts:
        sys.exit("MINESAFETY_URL is https:// and a host name, such as https://safety.example.com, with no path.")
    return parts[0].rstrip("/").removesuffix(":443"), parts[1]
