import torch
from torch import Tensor

import smoothbench as sb


class DropConnect(sb.Mitigation):
    """Graph DropConnect: each block of channels propagates over its own sample of the edges.

    H' = relu(Σ_b (Z_b ⊙ Â) H[:, block b] W_b), where Z_b keeps each entry with probability π = 1 - p and scales it
    by 1 / π. The masks are fresh in each layer, the first of which has one block. Evaluation has none.
    This is the form with a fixed rate, not the paper's Bayesian one.
    """

    name = "dropconnect"
    paper = "Hasanzadeh et al., Bayesian Graph Neural Networks with Adaptive Connection Sampling, ICML 2020"
    space = {"p": sb.Float(0.05, 0.8), "blocks": sb.Choice(1, 2, 4)}

    def __init__(self, p: sb.Rate = 0.3, blocks: sb.Count = 2) -> None:
        super().__init__()
        self.p = p
        self.blocks = blocks

    def messages(self, messages: Tensor, ctx: sb.Context) -> Tensor:
        if not self.training:
            return messages
        edges, width = messages.shape
        blocks = min(self.blocks, width) if ctx.layer else 1
        masks = sb.dropout(messages.new_ones(edges, blocks), self.p, training=True)
        sizes = torch.bincount(torch.arange(width, device=messages.device) * blocks // width)
        return messages * masks.repeat_interleave(sizes, 1)
