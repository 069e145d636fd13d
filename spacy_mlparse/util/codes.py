"""Language codes."""

import re

from .errors import MLParseError

NO_LANGUAGE = "xx"
UNDETERMINED = "und"  # What is detected of a text that fits none of a model's languages.


def normalize_lang(code: object) -> str:
    """Lower-case a code and drop its region: `pt-BR` becomes `pt`."""
    match = isinstance(code, str) and re.fullmatch(
        r"([a-z][a-z0-9]*)([-_]\w+)*", code.strip().lower()
    )
    if not match:
        raise MLParseError(f'Expected a language code such as "en" or "pt-BR", but got {code!r}.')
    return match[1]
