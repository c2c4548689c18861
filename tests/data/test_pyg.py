import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.datasets import FakeDataset, KarateClub

import smoothbench as sb
from smoothbench.data.pyg import from_pyg
from support import planned


def small(**fields):
    return Data(**{"x": torch.eye(12), "edge_index": torch.tensor([[0], [1]]), "y": torch.arange(12) % 2} | fields)


def test_one_data_is_a_node_task_with_ten_splits():
    data = KarateClub()[0]
    del data.train_mask
    (row,) = planned(data, "gcn")
    assert (row.dataset.task, len(row.splits)) == ("node", 10)
    assert set(map(tuple, row.dataset.graph.edge_index.T.tolist())) == set(map(tuple, data.edge_index.T.tolist()))
    assert torch.equal(row.dataset.graph.x, data.x)


def test_each_column_of_the_masks_is_a_split():
    part = torch.stack([torch.arange(12) % 3, torch.arange(12) // 4], 1)
    (row,) = planned(small(train_mask=part == 0, val_mask=part == 1, test_mask=part == 2), "gcn")
    assert [split.val.tolist() for split in row.splits] == [[1, 4, 7, 10], [4, 5, 6, 7]]


@pytest.mark.parametrize("wrap", [list, lambda dataset: dataset])
def test_several_graphs_are_a_graph_task(wrap):
    graphs = FakeDataset(12, avg_num_nodes=8, avg_degree=2, num_classes=2, task="graph")
    (row,) = planned(wrap(graphs), "gin")
    assert row.dataset.graph.sizes.tolist() == [data.num_nodes for data in graphs]
    assert row.dataset.labels.tolist() == graphs.y.tolist()


def test_edge_weights_are_kept_and_weights_of_one_change_nothing():
    graphs = [small(y=label, edge_weight=torch.tensor([0.5 + label], requires_grad=True)) for label in (0, 1)]
    assert from_pyg(graphs).graph.adjacency.values.tolist() == [0.5, 0.5, 1.5, 1.5]
    assert from_pyg(small(edge_weight=torch.ones(1))).digest == from_pyg(small()).digest


@pytest.mark.parametrize("shape", [(12,), (12, 1), (1, 12)])
@pytest.mark.parametrize("none", [-100, torch.nan])
def test_one_column_of_y_holds_classes(shape, none):
    y = torch.tensor([none, *[0, 1, 2] * 3, 0, 1]).reshape(shape)
    assert from_pyg(small(y=y)).labels.tolist() == [-1, *[0, 1, 2] * 3, 0, 1]


def test_several_columns_of_y_are_several_labels():
    y = torch.tensor([[1, 1], [0, torch.nan], [torch.nan, torch.nan]]).repeat(4, 1)
    for source in (small(y=y), [small(y=row[None]) for row in y]):
        dataset = from_pyg(source)
        assert (dataset.metric, dataset.labels.tolist()) == ("roc_auc", [[1, 1], [0, -1], [-1, -1]] * 4)


def test_a_graph_labelled_minus_one_has_a_class():
    assert from_pyg([small(y=torch.tensor([[y]])) for y in (-1, 1, torch.nan)]).labels.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (small(y=None), "has no y"),
        (small(y=torch.rand(12)), "not classes"),
        (small(y=torch.arange(5) % 2), "one label each"),
        (small(y=torch.eye(12)), "one-hot"),
        (small(y=torch.full((12, 2), 2)), "each 0 or 1"),
        ([small(), small()], "a label per node"),
        ([small(y=0, edge_index=torch.tensor([[12], [13]])), small(y=1)], "graph 0 has an edge to a node outside"),
        (small(y=torch.zeros(12)), "two classes"),
        (small(edge_weight=torch.tensor([-0.5])), "must be positive"),
        ([small(y=0, edge_weight=torch.tensor([2.0])), small(y=1)], "graph 1 has 0 edge weights for 1 edges"),
        (small(train_mask=torch.ones(12)), "val_mask is missing"),
        ([small(y=torch.tensor([0])), small(x=torch.ones(12, 2), y=torch.tensor([1]))], "same number of features"),
        (7, "Cannot use the int"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(data, cause):
    with pytest.raises(sb.RequestError, match=cause):
        planned(data, "gcn")
