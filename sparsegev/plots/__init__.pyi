from .samples import plot_predictions as plot_predictions
from .samples import plot_response as plot_response
from .samples import plot_scores as plot_scores
from .selection import plot_correlations as plot_correlations
from .selection import plot_path as plot_path
from .selection import plot_permutations as plot_permutations
from .selection import plot_stability as plot_stability
from .selection import plot_tuning as plot_tuning
