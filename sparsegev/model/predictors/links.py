"""Several numeric responses from the same scores."""

from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors.link import Link


@dataclass(frozen=True, eq=False)
class Links:
    """A `Link` for each of q responses, with the responses' names."""

    names: list[str]
    links: list[Link]

    def predict(self, inputs: Array) -> Array:
        """The n x q expected responses."""
        return np.column_stack([link.predict(inputs) for link in self.links])
