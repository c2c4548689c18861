from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.pairs import pair_mean
from smoothbench_probes.rows import nan_unless_finite

Array = NDArray[Any]


class JSD(sb.Probe):
    """How distinguishable the nodes are: 0 when all rows are equal, at most ln 2.

    The mean, over pairs of different nodes, of the Jensen-Shannon divergence of softmax(h_i) and softmax(h_j),
    in nats. It is exact for a graph of up to max(512, 16,384 / graphs) pairs, and uses a seeded sample of that
    many above. A one-node graph has 0.
    """

    name = "jsd"
    paper = "The measure of the SDE paper (Qian et al., IJCAI 2025)"
    default = True

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return pair_mean(h, graph, _divergences)


def _divergences(rows: Tensor, pairs: sb.SparseMatrix) -> Tensor:
    # Probabilities times the width: their logarithms are near 0 for tiny features, and keep all their digits.
    logs = rows.sub_(rows.amax(1, keepdim=True))
    scaled = logs.exp()
    mean = scaled.mean(1, keepdim=True)
    shift = mean.log()
    if (is_flat := shift[:, 0] > -1e-4).any():
        shift[is_flat] = logs[is_flat].expm1_().mean(1, keepdim=True).log1p_()
    out = torch.empty_like(pairs.values)
    _sum_terms(pairs.indptr, pairs.columns, scaled.div_(mean), logs.sub_(shift), out)
    return out.div_(rows.shape[1])


@sb.kernel
def _sum_terms(indptr: Array, columns: Array, probabilities: Array, logs: Array, out: Array) -> None:
    """A column adds m ln(max(p, q) / m) - min(p, q) δ / 2, with m = (p + q) / 2 and δ = |ln p - ln q|.

    The logarithm is 2 atanh(s) with s at most 1/3, whose series vectorises and is right to 1e-9. For a small δ the
    two parts cancel, and their Taylor series takes over.
    """
    for i in range(indptr.size - 1):
        for entry in range(indptr[i], indptr[i + 1]):
            j, total = columns[entry], 0.0
            for c in range(logs.shape[1]):
                p, q, delta = probabilities[i, c], probabilities[j, c], abs(logs[i, c] - logs[j, c])
                both, gap = p + q, abs(p - q)
                s = gap / (2 * both + gap + 1e-300)
                z = s * s
                tail = 1 / 9 + z * (1 / 11 + z * (1 / 13 + z * (1 / 15)))
                atanh = s * (1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * tail))))
                far = both * atanh - (p if p < q else q) * delta * 0.5
                near = both * delta * delta * (1 / 16 - delta * delta * (1 / 128))
                total += near if delta < 0.01 else far
            out[entry] = total
