"""The trees course's data and plots. A notebook that imports one from `arbres_kit` ships it.

These modules import only each other and the kit's, by relative imports: a release puts them all in
one folder.
"""
