"""One-to-one assignment. SciPy has it, but importing `scipy.optimize` loads several hundred modules."""

import numpy as np
from numpy.typing import NDArray


def best_assignment(gain: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The (rows, columns) of min(gain.shape) cells, no two in a row or column, with the greatest total gain.

    The Hungarian method: rows enter one by one, each along the cheapest path that ends in a free column.
    """
    n_rows, n_columns = gain.shape
    if n_rows > n_columns:
        columns, rows = best_assignment(gain.T)
        return rows, columns
    column_of = np.full(n_rows, -1, np.intp)
    row_of = np.full(n_columns, -1, np.intp)
    price = np.zeros(n_columns)  # every row that has entered holds a column of its greatest gain − price
    for entering in range(n_rows):
        loss = price - gain[entering]  # of the cheapest known path to each column
        taken_by = np.full(n_columns, entering)  # the row that takes the column on that path
        settled = np.zeros(n_columns, bool)
        while (row := row_of[column := _cheapest(np.where(settled, np.inf, loss), row_of)]) >= 0:
            settled[column] = True
            surplus = gain[row] - price
            detour = loss[column] + surplus[column] - surplus
            cheaper = ~settled & (detour < loss)
            loss[cheaper], taken_by[cheaper] = detour[cheaper], row
        price[settled] += loss[column] - loss[settled]
        while column >= 0:
            row = taken_by[column]
            row_of[column] = row
            column_of[row], column = column, int(column_of[row])
    return np.arange(n_rows), column_of


def _cheapest(loss: NDArray[np.float64], row_of: NDArray[np.intp]) -> int:
    """Of columns that tie, a free one, which ends the path: speakers who never meet all tie."""
    tied = np.flatnonzero(loss == loss.min())
    return int(tied[row_of[tied].argmin()])
