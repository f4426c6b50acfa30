"""Simulated problems whose answer is known."""

from sparsegev.scenarios.base import Scenario, Simulation, simulate
from sparsegev.scenarios.non_gaussian import Curved, Genotypes, HeavyTailed, Skewed
from sparsegev.scenarios.published import Mohammed, SeasM1, Tang, TangA, TangB, TangC, TangD
from sparsegev.scenarios.spiked import Spiked
from sparsegev.scenarios.symmetric import Product, Square, Variance

__all__ = [
    "Curved",
    "Genotypes",
    "HeavyTailed",
    "Mohammed",
    "Product",
    "Scenario",
    "SeasM1",
    "Simulation",
    "Skewed",
    "Spiked",
    "Square",
    "Tang",
    "TangA",
    "TangB",
    "TangC",
    "TangD",
    "Variance",
    "simulate",
]
