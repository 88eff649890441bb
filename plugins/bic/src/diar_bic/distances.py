"""How alike two clusters are."""

from pydantic import Field

from diarcore.clusters import Cluster
from diarcore.components import Distance


class DeltaBic(Distance):
    """log p(A∪B | merged) − log p(A | a) − log p(B | b). The merged model has the Gaussians of both, so no penalty."""

    name = "delta_bic"

    iterations: int = Field(4, ge=1, le=100)
    """Steps of EM for the merged model, which starts from the two that it joins."""

    def __call__(self, a: Cluster, b: Cluster) -> float:
        return a.merged(b, self.iterations).log_likelihood - a.log_likelihood - b.log_likelihood
