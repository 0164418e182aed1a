"""Imported first by the process that the workers are forked from: see `graders.cli.main`."""

import sys

sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
