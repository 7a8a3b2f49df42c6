"""How often a report points where there is nothing, and how often it finds a true gap.

A study's own results lose their true differences, and then go through the real analysis and the
functions that choose the report's sentences. Nothing is trained.

- Shuffled: each model's and each mitigation's mean effect is taken off. Then, dataset by dataset,
  the models swap results at random and each mitigation's effect gets a random sign.
- Resampled: the same means are taken off, and the datasets are drawn with replacement. This keeps
  their skew, which the test assumes away.
- Where one draw of tuning candidates served all datasets, each model also gets that draw's luck.
- For power, one model or one recipe of a shuffled study is raised by the gap under all noise.

STUDY is a shipped reference, or with --store a study that has run.

    python benchmarks/report_errors.py paper
    python benchmarks/report_errors.py quick --store=.robustness
"""

import argparse
import gc
import math
import time
from pathlib import Path

import numpy as np
import pandas as pd

from robustness.analysis.families import Purpose
from robustness.analysis.study import Analysis
from robustness.render.study import board_text, verdict_text
from robustness.store.long_table import Absence, Row, long_table
from robustness.store.store import Store
from robustness.study.loading import load_study, parse_study
from robustness.track import Workspace, open_track

CONDITION = ["params", "noise", "rate"]


def stored_analysis(name, store):
    study = load_study(name) if store else parse_study({"reference": name}, Path(f"{name}.toml"))
    track = open_track(study, Workspace(Store(store or Path("no-store"))))
    outcomes = {cell: track.stored(cell) or Absence("skipped") for cell in study.cells}
    return Analysis(study, long_table(study.cells, outcomes))


class Simulation:
    """A score is its plain model's, plus what its mitigation adds."""

    def __init__(self, analysis, luck):
        self.study, self.results = analysis.study, analysis.results
        self.rows = self.results.finished
        cells = pd.DataFrame({**e.cell.point, "score": e.value("score")} for e in self.rows)
        self.cells = cells = cells.fillna({"rate": -1})
        self.codes = [
            cells.groupby(keys).ngroup().to_numpy()
            for keys in (["dataset"], ["model"], ["mitigation"], [*CONDITION, "seed"])
        ]
        # Label sets of one dataset are told apart by their place in it.
        place = cells.groupby(["dataset", "model", "mitigation", *CONDITION, "seed"]).cumcount()
        self.codes.append(place.to_numpy())
        is_plain = cells["mitigation"] == "none"
        self.none = self.codes[2][is_plain.argmax()]
        plain = self.gather(cells["score"], mitigation=self.none)
        trials = cells.assign(place=place)[is_plain].groupby(
            ["dataset", *CONDITION, "seed", "place"]
        )
        effect = (cells["score"] - trials["score"].transform("mean")).where(is_plain)
        effect = effect.fillna(cells["score"] - plain)
        recipes = effect.groupby([cells[key] for key in ("model", "mitigation", *CONDITION)])
        mean = recipes.transform("mean")
        self.plain = plain - self.gather(mean, mitigation=self.none)
        self.gain = (effect - mean).where(~is_plain, 0).to_numpy()
        at = {each: index for index, each in enumerate(self.rows)}
        self.twin = np.array([at.get(each.twin, at[each]) for each in self.rows])
        self.noisy = (cells["noise"] != "clean").to_numpy()
        lucky = cells["model"].isin(self.results.one_draw) & (cells["params"] == "tuned")
        self.luck = luck * (lucky & self.noisy).to_numpy()

    def gather(self, values, dataset=None, model=None, mitigation=None):
        """For each cell, the value of the one with these codes; its own where there is none."""
        table = np.full([code.max() + 1 for code in self.codes], np.nan)
        table[tuple(self.codes)] = values
        wanted = zip((dataset, model, mitigation), self.codes, strict=False)
        found = table[(*(own if c is None else c for c, own in wanted), *self.codes[3:])]
        return np.where(np.isnan(found), values, found)

    def shuffled(self, rng):
        dataset, model, mitigation, *_ = self.codes
        swaps = np.tile(np.arange(model.max() + 1), (dataset.max() + 1, 1))
        for index, row in enumerate(swaps):
            ran = np.unique(model[dataset == index])
            row[ran] = rng.permutation(ran)
        signs = rng.choice([-1, 1], (dataset.max() + 1, mitigation.max() + 1))
        plain = self.gather(self.plain, model=swaps[dataset, model], mitigation=self.none)
        return plain + self.gain * signs[dataset, mitigation]

    def resampled(self, rng):
        dataset = self.codes[0]
        drawn = rng.integers(0, dataset.max() + 1, dataset.max() + 1)
        return self.gather(self.plain + self.gain, dataset=drawn[dataset])

    def analysis(self, scores, rng):
        model = self.codes[1]
        scores = scores + self.luck * rng.standard_normal(model.max() + 1)[model]
        values = zip(self.rows, scores.tolist(), (scores[self.twin] - scores).tolist(), strict=True)
        table = [
            Row(each.cell, "ok", "", each.record, {"score": score, "degradation": lost})
            for each, score, lost in values
        ]
        return Analysis(self.study, table)


def points_somewhere(analysis):
    """Advice, be it tentative; a lead on a leaderboard; or a model called more robust."""
    boards = analysis.leaderboards
    answers = board_text.answers(boards, "")
    return bool(
        any(" use " in answer.text for answer in answers)
        or any(board.better_than(entry.recipe) for board in boards for entry in board.entries)
        or verdict_text.more_robust(analysis, analysis.study.conditions)
    )


def power(simulation, purpose, pairs, gap, reports, rng):
    """The share of planned comparisons that are found, and of reports that find any."""
    cells, each_pair, any_pair = simulation.cells, [], []
    for _ in range(reports):
        raised, _ = pairs[rng.integers(len(pairs))]
        chosen = cells["model"] == raised.model
        if purpose is Purpose.GAIN:
            chosen &= cells["mitigation"] == raised.mitigation
        scores = simulation.shuffled(rng) + gap * (chosen.to_numpy() & simulation.noisy)
        found = [
            rival in board.better_than(raised)
            for board in simulation.analysis(scores, rng).leaderboards
            for rival in (second for first, second in pairs if first == raised)
            if board.lead(raised, rival) or board.lead(rival, raised)
        ]
        each_pair.append(np.mean(found))
        any_pair.append(any(found))
    return each_pair, any_pair


def share(outcomes):
    error = np.std(outcomes) / math.sqrt(len(outcomes))
    return f"{np.mean(outcomes):.1%} (standard error {error:.1%}, {len(outcomes)} reports)"


def measure(real, options):
    simulation, rng = Simulation(real, options.luck), np.random.default_rng(0)
    gc.freeze()  # or each report's garbage sets off a search through all the records
    gc.set_threshold(200_000)
    print(f"{real.study.name}: {verdict_text.extent(real)}")
    print(*board_text.certainty(real, real.leaderboards)[:1])
    for null, reports in (("shuffled", options.reports), ("resampled", options.resampled)):
        pointed, ranked, claimed = [], [], []
        for _ in range(reports):
            analysis = simulation.analysis(getattr(simulation, null)(rng), rng)
            pointed.append(points_somewhere(analysis))
            if options.papers_rule:
                rankings = analysis.rankings.values()
                ranked.append(any(ranking.better for ranking in rankings))
                claimed.append(any(claim.holds for each in rankings for claim in each.claims))
        if pointed:
            print(f"{null}: any directional statement in {share(pointed)}", flush=True)
        if ranked:
            print(f"  ranking.csv ranks in {share(ranked)}; a claim holds in {share(claimed)}")
    leads = [lead for board in real.leaderboards for lead in board.leads]
    for purpose, what in ((Purpose.GAIN, "a mitigation's gain"), (Purpose.MODEL, "a model's lead")):
        pairs = {(e.first, e.second) for e in leads if e.purpose is purpose}
        pairs |= {pair[::-1] for pair in pairs}
        pairs = sorted(p for p in pairs if purpose is Purpose.MODEL or p[1] == p[0].plain)
        if pairs and options.planted:
            each, some = power(simulation, purpose, pairs, options.gap, options.planted, rng)
            print(f"{what} of {options.gap:g} is found")
            print(f"  for a given rival and kind of noise: {share(each)}")
            print(f"  somewhere in the report: {share(some)}", flush=True)


def parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("study")
    add("--store", type=Path)
    add("--reports", type=int, default=400, help="shuffled ones (default: 400)")
    add("--resampled", type=int, default=0, help="reports (default: none)")
    add("--planted", type=int, default=80, help="reports for each power (default: 80)")
    add("--gap", type=float, default=0.04)
    add("--luck", type=float, default=0.005, help="its SD (default: the most that was measured)")
    add("--papers-rule", action="store_true", help="also count its rankings and claims")
    return parser


if __name__ == "__main__":
    options = parser().parse_args()
    measure(stored_analysis(options.study, options.store), options)
    print(f"{time.process_time():.0f} CPU seconds")
