"""The claims of Wu et al., IJCAI 2025, by section of the paper."""

from functools import partial
from math import inf

from claims.evidence import Claim, Pick, gap, last_layer

CONTROL = "ewgnn[beta=0,mix=0]"
AT_SMALL_STEP = {
    "ewgnn": "ewgnn[eta=0.1]",
    "ewgnn-authors": "ewgnn-authors[alpha=0.1]",
    "ewgnn[mix=1]": "ewgnn[eta=0.1,mix=1]",
    CONTROL: "ewgnn[beta=0,eta=0.1,mix=0]",
}
FORMS = list(AT_SMALL_STEP)
BASELINES = (
    "appnp", "csf", "dagnn", "dgi", "difformer", "fagcn", "gat", "gcn", "gcn+dropedge", "gcn+pairnorm", "gcnii", "gin",
    "grand", "grandpp", "jknet", "lp", "manireg", "mgc", "mlp", "nodeformer", "s2gc", "sgc",
)  # fmt: skip
CITATIONS = "Cora", "CiteSeer"
DEPTHS = 2, 4, 8, 16, 32, 64

node = partial(Pick, "node")
tuned = partial(Pick, "node-tuned", "Cora")
ablated = partial(Pick, "ewgnn-ablation")
deep = partial(ablated, "Cora")


def over_gcn(form):
    return {f"over gcn at depth {depth}": gap(deep(form, depth), deep("gcn", depth)) for depth in DEPTHS}


CLAIMS = [
    Claim(
        "EWGNN beats all 22 baselines on Cora and CiteSeer (§4.1)",
        FORMS,
        lambda form: {
            f"over {rival} on {data}": gap(node(data, form), node(data, rival))
            for data in CITATIONS
            for rival in BASELINES
        },
        note="The baselines have their authors' settings where those are published. EWGNN's are not.",
    ),
    Claim(
        "Tuned, EWGNN beats GCN and GCNII on Cora (§4.1)",
        FORMS,
        lambda form: {f"over {rival}": gap(tuned(form), tuned(rival)) for rival in ("gcn", "gcnii")},
    ),
    Claim(
        "EWGNN beats GCN and DIFFormer on PubMed, ogbn-proteins and Pokec (§4.1)",
        FORMS,
        lambda form: {
            f"over {rival} on {data}": gap(Pick(data.lower(), data, form), Pick(data.lower(), data, rival))
            for data in ("PubMed", "ogbn-proteins", "Pokec")
            for rival in ("gcn", "difformer")
        },
    ),
    Claim(
        "With the small step, EWGNN keeps its accuracy to 64 layers (§4.2)",
        FORMS,
        lambda form: {"depth 64 at step 0.1 over depth 8 at 0.5": gap(deep(AT_SMALL_STEP[form], 64), deep(form, 8))},
        band=(-3, inf),
        note="We read this as a loss of under 3 points.",
    ),
    Claim(
        "With the small step, EWGNN does not collapse as GCN does (§4.2)",
        FORMS,
        lambda form: {
            f"over gcn at depth {depth}": gap(deep(AT_SMALL_STEP[form], depth), deep("gcn", depth))
            for depth in DEPTHS[3:]
        },
    ),
    Claim(
        "With the small step, EWGNN beats FAGCN at most depths (§4.2)",
        FORMS,
        lambda form: {
            "over fagcn, mean over depths 2 to 64": gap(
                *([deep(method, depth) for depth in DEPTHS] for method in (AT_SMALL_STEP[form], "fagcn"))
            )
        },
        note="We read this as a higher mean over the six depths.",
    ),
    Claim(
        "EWGNN keeps more high-frequency information than GCN, as the paper measures it (§4.2)",
        FORMS,
        over_gcn,
        last_layer("spectrum"),
        note="That is a sum of singular values. It grows with the scale of the features, and ignores the edges.",
    ),
    Claim(
        "EWGNN keeps a larger share of the graph's high frequencies than GCN (§3.1)",
        FORMS,
        over_gcn,
        last_layer("high_frequency"),
    ),
    Claim(
        "The ratio of kinetic to potential energy converges to 1 (§4.3)",
        FORMS,
        lambda form: {f"at depth {depth}": [(1, deep(form, depth))] for depth in DEPTHS[4:]},
        last_layer("energy_ratio"),
        band=(0.5, 2),
        note="We read this as lying between 0.5 and 2.",
    ),
    Claim(
        "A learned β beats a fixed one (§4.3)",
        FORMS,
        lambda form: {
            f"over {fixed} on {data}": gap(ablated(data, form, 8), ablated(data, fixed, 8))
            for fixed in ("ewgnn[beta=0.1]", "ewgnn[beta=1]")
            for data in CITATIONS
        },
        unjudged=FORMS[1:],
        note="Only `ewgnn` differs from those two in β alone.",
    ),
    Claim(
        "The wave and the kernel improve on plain diffusion (§1, §3)",
        FORMS[:3],
        lambda form: {
            **{
                f"over the control on {d}, depth 8": gap(ablated(d, form, 8), ablated(d, CONTROL, 8)) for d in CITATIONS
            },
            "over the control on Cora, depth 64, step 0.1": gap(
                deep(AT_SMALL_STEP[form], 64), deep(AT_SMALL_STEP[CONTROL], 64)
            ),
        },
        unjudged=["ewgnn-authors"],
        note="`ewgnn-authors` also differs from the control in its layers and its training.",
    ),
]
