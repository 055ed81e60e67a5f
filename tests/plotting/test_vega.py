import subprocess
import sys

CHECK = """
import sys
import jupyter_rr as rr

rr.sketch("mokken").to_dict()
assert "rfc3987_syntax" not in sys.modules

import jsonschema
formats = jsonschema.FormatChecker()
assert formats.conforms("https://example.org/ä", "iri")
assert sys.modules["rfc3987_syntax"].RFC3987_SYNTAX_TERMS
assert not formats.conforms("no scheme", "iri")
"""


def test_iri_grammars_load_only_on_first_use():
    subprocess.run([sys.executable, "-c", CHECK], check=True)
