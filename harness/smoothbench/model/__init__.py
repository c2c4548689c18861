"""What a plugin subclasses, and the network that the harness assembles from those parts."""

from smoothbench.model.backbone import Backbone, LayeredBackbone
from smoothbench.model.component import Component, Part
from smoothbench.model.context import Context
from smoothbench.model.exhibits import graph_exhibit, lines_exhibit
from smoothbench.model.layout import Layout, Slot
from smoothbench.model.mitigation import Mitigation, Step
from smoothbench.model.network import Network
from smoothbench.model.probe import Probe
from smoothbench.model.pyg import PyGBackbone
from smoothbench.model.settings import Settings
from smoothbench.model.source import DatasetSource
from smoothbench.model.values import Choice, Count, Float, Int, NonNegative, Positive, Rate, Share

__all__ = [
    "Backbone",
    "Choice",
    "Component",
    "Context",
    "Count",
    "DatasetSource",
    "Float",
    "Int",
    "LayeredBackbone",
    "Layout",
    "Mitigation",
    "Network",
    "NonNegative",
    "Part",
    "Positive",
    "Probe",
    "PyGBackbone",
    "Rate",
    "Settings",
    "Share",
    "Slot",
    "Step",
    "graph_exhibit",
    "lines_exhibit",
]
