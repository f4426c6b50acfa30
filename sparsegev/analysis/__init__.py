"""From a fit to a result that survives review: its variables, performance, stability and significance."""

from sparsegev.analysis.analyzing import analyze
from sparsegev.analysis.assessment import Assessment
from sparsegev.analysis.performance import Performance, validate
from sparsegev.analysis.permutation import Evidence
from sparsegev.analysis.result import Analysis
from sparsegev.analysis.stability import Stability

__all__ = ["Analysis", "Assessment", "Evidence", "Performance", "Stability", "analyze", "validate"]
