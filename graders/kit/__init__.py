"""What every assignment's notebook needs, on any subject: plain data, messages, the self-check.

Students receive this package as `arbres_kit`, to keep unchanged beside the notebook. So it imports
only itself, by relative imports, and the standard library.
"""

from .selfcheck import check, verifier

__all__ = ["check", "verifier"]
