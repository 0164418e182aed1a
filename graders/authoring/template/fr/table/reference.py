"""The reference of NAME. It is never released, and the sandbox cannot read it."""

import pandas as pd


def par_ville(logements: pd.DataFrame) -> pd.DataFrame:
    rents = logements.groupby("ville")["loyer"]
    return pd.DataFrame({"logements": rents.size(), "loyer": rents.mean()})
