"""The NER methods and bounds beside NoiseBench's own figures."""

import robustness
from robustness.render.formats.document import TextTable

LABEL_SETS = {"crowd": "Crowd", "distant": "Distant", "llm": "LLM"}
#: Entity F1 on those label sets in Merdjanovska, Aynetdinov and Akbik (2024), with a row's title.
PUBLISHED = {
    "none": ("Baseline", 70.52, 70.75, 62.60),
    "confident_learning": ("Confident Learning", 69.99, 71.41, 61.75),
    "crossweigh": ("CrossWeigh", 64.95, 70.55, 60.87),
    "l2r": ("L2R", 67.51, 65.45, 65.29),
    "coregularisation": ("Co-regularisation", 72.22, 70.45, 62.23),
    "bond": ("BOND", 74.12, 73.62, 60.99),
    "msr": ("MSR", 68.44, 75.80, 64.57),
    "oracle_stopping": ("Bound: oracle stopping", 71.04, 71.84, 63.64),
    "extra_clean_data": ("Bound: extra clean data", 81.70, 80.19, 72.06),
    "oracle_subset": ("Bound: oracle subset", 85.95, 83.07, 75.70),
}


def ner_methods() -> TextTable:
    cells = robustness.load("noisebench-methods").query("noise == 'real'")
    scores = 100 * cells.pivot_table("score", ["seed", "mitigation"], "label_set")[[*LABEL_SETS]]
    ours = scores.groupby("mitigation").mean()
    gains = (ours - ours.loc["none"]).mean(axis=1)
    rows = []
    for name, (title, *theirs) in PUBLISHED.items():
        both = [f"{a:.1f} ({b:.1f})" for a, b in zip(ours.loc[name], theirs, strict=True)]
        their_gain = (sum(theirs) - sum(PUBLISHED["none"][1:])) / len(theirs)
        rows.append([title, *both, f"{gains[name]:+.1f} ({their_gain:+.1f})" * (name != "none")])
    baselines = scores.xs("none", level="mitigation")
    ranges = [f"{each.min():.1f} to {each.max():.1f}" for _, each in baselines.items()]
    rows.insert(1, ["Its lowest and highest seed", *ranges, ""])
    return TextTable(["", *LABEL_SETS.values(), "Mean gain"], rows)


TABLES = (ner_methods,)
