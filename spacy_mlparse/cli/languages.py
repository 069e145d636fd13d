import json

from ..analysis.languages import describe_languages
from ..util.terminal import format_table
from .options import AsJson, Code, Model, import_code


def languages(model: Model = None, as_json: AsJson = False, code: Code = None) -> None:
    """List a pipeline's languages, with their names, training words and scores."""
    import_code(code)
    rows = describe_languages(model)
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        header = [key.replace("_", " ") for key in rows[0]]
        print(format_table(header, (row.values() for row in rows)))
