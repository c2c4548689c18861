"""The momentum that is learned from the ratio of the energies."""

from typing import Any

from torch import Tensor, nn

MAX_RATIO = 100.0
TARGET_RATIO = 1.0


class Feedback(nn.Module):
    """β = sigmoid(FC(min(r, 100) - 1)), with FC a 1-16-1 network."""

    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(16, 1)
        # From β near 0.5, training can run away to β = 1 and stay there.
        nn.init.constant_(last.bias, -2.0)
        self.fc = nn.Sequential(nn.Linear(1, 16), nn.ReLU(), last)

    def forward(self, ratio: Tensor) -> Tensor:
        return self.fc(ratio.clamp(max=MAX_RATIO) - TARGET_RATIO).sigmoid()

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.parameters(), "weight_decay": 0.0}]  # Decay would pull β towards 0.5.
