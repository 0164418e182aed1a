"""The reference of NAME. It is never released, and the sandbox cannot read it."""

from sklearn.neighbors import NearestCentroid


class Classifieur(NearestCentroid):
    """It names the exercise, and shows that the required accuracy can be reached."""
