"""The claims of Qian et al., IJCAI 2025, by section of the paper."""

from functools import partial
from math import inf, log

from claims.evidence import Claim, Measure, Pick, gap, last_layer

FORMS = "sde", "sde[select=random]"
BACKBONES = "gin", "gcn"
RIVALS = "residual", "dropedge", "pairnorm", "contranorm", "tgs"
DATASETS = "MUTAG", "PTC_MR", "PROTEINS", "IMDB-BINARY", "IMDB-MULTI", "NCI1"
NAMED = "MUTAG", "PROTEINS", "IMDB-BINARY"
GENERATED = {
    f"{nodes} nodes, {links} links": f"network-models[graphs=300,{'links=5,' * (links == 5)}nodes={nodes}]"
    for links in (2, 5)
    for nodes in (20, 50, 100)
}
LOWEST, *_, HIGHEST = GENERATED.values()

grid = partial(Pick, "graph")
tuned = partial(Pick, "graph-tuned")
generated = partial(Pick, "sde-synthetic")
deep = partial(Pick, "sde-ablation", stem="linear")
variant = partial(Pick, "sde-ablation", stem="none")


def gain(dataset, form):
    return gap(generated(dataset, f"gin+{form}"), generated(dataset, "gin"))


CLAIMS = [
    Claim(
        "SDE raises the accuracy of GIN and GCN (§4.2)",
        FORMS,
        lambda form: {
            f"over {net} on {data}": gap(grid(data, f"{net}+{form}"), grid(data, net))
            for net in BACKBONES
            for data in DATASETS
        },
        exceptions=2,
        note="The paper excepts one dataset, so two lines may fail. It searches SDE's parameters; these are defaults.",
    ),
    Claim(
        "Tuned, SDE raises the accuracy of GIN (§4.2)",
        FORMS,
        lambda form: {f"over gin on {data}": gap(tuned(data, f"gin+{form}"), tuned(data, "gin")) for data in NAMED[:2]},
        note="Each side has 10 trials. The paper searches 75 points, for SDE alone.",
    ),
    Claim(
        "SDE beats the other mitigations (§4.2)",
        FORMS,
        lambda form: {
            f"over {net}+{rival} on {data}": gap(grid(data, f"{net}+{form}"), grid(data, f"{net}+{rival}"))
            for net in BACKBONES
            for rival in RIVALS
            for data in DATASETS
        },
    ),
    Claim(
        "The other mitigations typically lower the accuracy of graph classifiers (§1, §4.2)",
        BACKBONES,
        lambda net: {
            f"over the mean of the five on {data}": gap(grid(data, net), [grid(data, f"{net}+{one}") for one in RIVALS])
            for data in DATASETS
        },
        exceptions=2,
        note="We read this as on at least four of the six datasets.",
    ),
    Claim(
        "At depth 8, the other mitigations keep nodes further apart than GIN does (§1)",
        RIVALS[:3],
        lambda form: {f"over gin on {data}": gap(deep(data, f"gin+{form}", 8), deep(data, "gin", 8)) for data in NAMED},
        last_layer("distance"),
    ),
    Claim(
        "GIN's JSD falls with depth (§4.3)",
        ["gin"],
        lambda net: {f"depth 2 over 10 on {data}": gap(deep(data, net, 2), deep(data, net, 10)) for data in NAMED},
        last_layer("jsd"),
    ),
    Claim(
        "At depth 8, SDE keeps JSD higher than GIN does (§4.3)",
        FORMS,
        lambda form: {f"over gin on {data}": gap(deep(data, f"gin+{form}", 8), deep(data, "gin", 8)) for data in NAMED},
        last_layer("jsd"),
        note="The paper says that it stays stable there while GIN's falls. We read this as being higher.",
    ),
    Claim(
        "At depth 10, SDE beats the other methods (§4.3)",
        FORMS,
        lambda form: {
            f"over {rival} on {data}": gap(deep(data, f"gin+{form}", 10), deep(data, rival, 10))
            for rival in ("gin", *(f"gin+{one}" for one in RIVALS if one != "contranorm"))
            for data in NAMED[1:]
        },
    ),
    Claim(
        "Nodes of high entropy are the ones to select (§4.4)",
        ["sde[select=low]", "sde[select=all]", "sde[select=random]"],
        lambda form: {
            f"{net}+sde over it on {data}": gap(variant(data, f"{net}+sde"), variant(data, f"{net}+{form}"))
            for net in BACKBONES
            for data in NAMED
        },
    ),
    Claim(
        "Selecting a tenth of the nodes beats selecting half (§4.6)",
        ["sde"],
        lambda form: {
            f"mean over 1 to 3 hops on {data}": gap(
                *([variant(data, f"gin+{form}[hops={hops},k={k}]") for hops in (1, 2, 3)] for k in (0.1, 0.5))
            )
            for data in NAMED
        },
    ),
    Claim(
        "SDE beats GIN on generated graphs of every size and density (§4.7)",
        FORMS,
        lambda form: {name: gain(data, form) for name, data in GENERATED.items()},
        note="Our copy of the paper lacks its generators and sizes, so these sets are our own.",
    ),
    Claim(
        "GIN's accuracy falls as entropy rises (§4.7), on our own generators",
        ["gin"],
        lambda net: {"the smallest set over the largest": gap(generated(LOWEST, net), generated(HIGHEST, net))},
        note="How hard a generated task is depends on its generators, so this says little about the paper's own sets.",
    ),
    Claim(
        "SDE gains more as entropy rises (§4.7)",
        FORMS,
        lambda form: {
            "the largest set's gain over the smallest's": [
                *gain(HIGHEST, form),
                *((-weight, pick) for weight, pick in gain(LOWEST, form)),
            ]
        },
    ),
    Claim(
        "SDE trains in about the time of its backbone (§3.4, §4.8)",
        FORMS,
        lambda form: {f"over gin on {data}": gap(grid(data, f"gin+{form}"), grid(data, "gin")) for data in DATASETS},
        Measure("the logarithm of the seconds per fit", lambda fit: log(fit["seconds"])),
        band=(-inf, log(1.25)),
        note="We read this as at most 1.25 times as long, preprocessing included. The machine's drift is not counted.",
    ),
]

FLATTERY = Claim(
    "Choosing the epoch on the test folds, as the SDE paper's code does, raises scores",
    ["gin", "gin+sde", "gcn", "gcn+sde"],
    lambda method: {
        f"best-epoch over standard on {data}": gap(grid(data, method, protocol="best-epoch"), grid(data, method))
        for data in DATASETS[:2]
    },
    note="That protocol also trains on the validation graphs.",
)
