"""The names in the TUDataset collection. With them, a mistyped name never starts a download."""

_SCREENS = "MCF-7 MOLT-4 NCI-H23 OVCAR-8 P388 PC-3 SF-295 SN12C SW-620 UACC257 Yeast"
_TOX21_ASSAYS = "AhR AR AR-LBD ARE aromatase ATAD5 ER ER-LBD HSE MMP p53 PPAR-gamma"
_TEMPORAL = "dblp facebook highschool infectious mit tumblr"
_OTHERS = """
    AIDS BZR BZR_MD COX2 COX2_MD DHFR DHFR_MD ER_MD FRANKENSTEIN MUTAG Mutagenicity NCI1 NCI109
    PTC_FM PTC_FR PTC_MM PTC_MR
    DD ENZYMES KKI OHSU Peking_1 PROTEINS PROTEINS_full
    COIL-DEL COIL-RAG Cuneiform Fingerprint FIRSTMM_DB Letter-high Letter-low Letter-med MSRC_9 MSRC_21 MSRC_21C
    COLLAB DBLP_v1 deezer_ego_nets github_stargazers IMDB-BINARY IMDB-MULTI REDDIT-BINARY REDDIT-MULTI-5K
    REDDIT-MULTI-12K reddit_threads twitch_egos TWITTER-Real-Graph-Partial
    COLORS-3 SYNTHETIC SYNTHETICnew Synthie TRIANGLES
"""
_REGRESSION = """
    alchemy_full aspirin benzene ethanol malonaldehyde naphthalene QM9 salicylic_acid toluene uracil
    ZINC_full ZINC_test ZINC_train ZINC_val
"""

CLASSIFICATION_SETS = [
    *_OTHERS.split(),
    *(screen + hydrogens for screen in _SCREENS.split() for hydrogens in ("", "H")),
    *(f"Tox21_{assay}_{part}" for assay in _TOX21_ASSAYS.split() for part in ("training", "testing", "evaluation")),
    *(f"{network}_ct{task}" for network in _TEMPORAL.split() for task in (1, 2)),
]
REGRESSION_SETS = _REGRESSION.split()
