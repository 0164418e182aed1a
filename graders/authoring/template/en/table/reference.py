"""The reference of NAME. It is never released, and the sandbox cannot read it."""

import pandas as pd


def by_city(flats: pd.DataFrame) -> pd.DataFrame:
    rents = flats.groupby("city")["rent"]
    return pd.DataFrame({"flats": rents.size(), "rent": rents.mean()})
