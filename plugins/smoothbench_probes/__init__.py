"""Measures of smoothness, as probes and as plain functions. Each is taken within a graph, and averaged over graphs."""

import smoothbench as sb
from smoothbench_probes.functional import (
    dirichlet,
    distance,
    effective_rank,
    energy_ratio,
    gradient_norm,
    high_frequency,
    jsd,
    kinetic,
    mad,
    norm,
    numerical_rank,
    potential,
    rayleigh,
    separability,
    spectrum,
)
from smoothbench_probes.measures.dirichlet import Dirichlet, Rayleigh
from smoothbench_probes.measures.distance import Distance
from smoothbench_probes.measures.energy import EnergyRatio, Kinetic, Potential
from smoothbench_probes.measures.high_frequency import HighFrequency
from smoothbench_probes.measures.jsd import JSD
from smoothbench_probes.measures.mad import MAD
from smoothbench_probes.measures.norm import GradientNorm, Norm
from smoothbench_probes.measures.rank import EffectiveRank, NumericalRank
from smoothbench_probes.measures.separability import Separability
from smoothbench_probes.measures.spectrum import Spectrum

__all__ = [
    "dirichlet", "distance", "effective_rank", "energy_ratio", "gradient_norm", "high_frequency", "jsd", "kinetic",
    "mad", "norm", "numerical_rank", "potential", "rayleigh", "separability", "spectrum",
]  # fmt: skip


@sb.hookimpl
def smoothbench_probes() -> list[type[sb.Probe]]:
    return [
        JSD, Distance, MAD, Dirichlet, Rayleigh, NumericalRank, EffectiveRank, Kinetic, Potential, EnergyRatio,
        Spectrum, HighFrequency, Norm, GradientNorm, Separability,
    ]  # fmt: skip
