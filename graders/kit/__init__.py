"""La boîte à outils du cours : données, vérifications et dessins.

Gardez ce dossier à côté du notebook, sans le modifier.
"""

# Students receive this package as `arbres_kit`, so it imports only itself, by relative imports,
# and the standard library. Drawing code imports numpy and matplotlib when it is called.
from .selfcheck import verifier

__all__ = ["verifier"]
