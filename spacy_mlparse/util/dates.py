"""ISO 8601 dates."""

import re
from contextlib import suppress
from datetime import datetime


def parse_iso(value: str) -> datetime | None:
    """Return an ISO 8601 date or date and time, or None if it is not one."""
    with suppress(ValueError):
        # Python 3.10 reads neither a Z nor every fraction of a second.
        return datetime.fromisoformat(re.sub(r"\.\d+", "", value).replace("Z", "+00:00"))
    return None
