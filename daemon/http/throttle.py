"""How many requests each client of the team server may make."""

import ipaddress
from collections import OrderedDict

_MOST_CLIENTS = 100_000
_ROUNDING_SECONDS = 1e-4


class Throttle:
    """A token bucket for each client, which holds a minute's worth of requests."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        # A bucket is known by when it will be full again. The longest unused comes first.
        self._full_at = OrderedDict[str, float]()

    def wait_for(self, address: str, now: float) -> float:
        """Zero, and the request is counted; else the seconds until one would be let in."""
        client = _client_at(address)
        full_at = max(now, self._full_at.get(client, now))
        cost = 60 / self.per_minute
        if (wait := full_at + cost - now - 60) > _ROUNDING_SECONDS:
            return wait
        self._full_at[client] = full_at + cost
        self._full_at.move_to_end(client)
        while len(self._full_at) > _MOST_CLIENTS or next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)
        return 0


def _client_at(address: str) -> str:
    """One subscriber has a whole /64 of IPv6 addresses to choose from."""
    if address.count(":") == 1:  # Some proxies add the port, which changes with each connection.
        address = address.partition(":")[0]
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address[:64]
    if parsed.version == 4:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
