"""cells.csv, leaderboard.csv and ranking.csv."""

from collections.abc import Iterator
from pathlib import Path

from robustness.analysis.comparison import FRIEDMAN
from robustness.analysis.study import Analysis
from robustness.analysis.wording import BASELINE
from robustness.render.formats.spreadsheet import write_csv
from robustness.store.long_table import flattened
from robustness.study.cell import NO_MITIGATION

_LEADERBOARD_COLUMNS = (
    *("noise", "model", "mitigation", "score", "clean_score", "degradation"),
    *("datasets", "better_than"),
)
_RANKING_COLUMNS = (
    *("track", "noise", "rate", "metric", "model", "mitigation", "mean", "mean_rank"),
    *("friedman_p", "critical_difference", "verdict"),
    *("better_than", "test", "p", "p_holm", "blocks", "reason"),
)


def write_tables(analysis: Analysis, folder: Path) -> None:
    write_csv(folder / "cells.csv", *flattened(analysis.results.all))
    write_csv(folder / "leaderboard.csv", _LEADERBOARD_COLUMNS, _leaderboard_rows(analysis))
    write_csv(folder / "ranking.csv", _RANKING_COLUMNS, _ranking_rows(analysis))


def _leaderboard_rows(analysis: Analysis) -> Iterator[list[object]]:
    return (
        [
            *(board.noise, *entry.recipe),
            *(
                round(mean, 10) + 0.0
                for mean in (entry.score, entry.clean_score, entry.degradation)
            ),
            *(entry.datasets, ";".join(map(str, board.better_than(entry.recipe)))),
        ]
        for board in analysis.leaderboards
        for entry in board.entries
    )


def _ranking_rows(analysis: Analysis) -> Iterator[list[object]]:
    study = analysis.study
    for condition, ranking in analysis.rankings.items():
        encoders = " ".join(
            dict.fromkeys(each.cell.model for each in ranking.experiment.design.results)
        )
        for metric, verdict in (("degradation", ranking.verdict), ("score", ranking.score_verdict)):
            if (comparison := ranking.experiment.on(metric)) is None:
                continue
            primary = metric == "degradation"
            significant = {(pair.first, pair.second) for pair in comparison.significant}
            better = [pair for pair in ranking.better if pair in significant]
            for name in comparison.order:
                yield [
                    *(study.track, *condition, metric),
                    *(
                        (name, NO_MITIGATION)
                        if study.compares == "model"
                        else (encoders, _key(name))
                    ),
                    round(comparison.means[name], 10),
                    round(comparison.mean_ranks[name], 10),
                    comparison.p if comparison.test == FRIEDMAN else None,
                    comparison.critical_difference,
                    verdict,
                    " ".join(_key(second) for first, second in better if first == name),
                    *(comparison.test, comparison.p, ranking.p_holm if primary else None),
                    *(len(comparison.sample.blocks), ranking.reason if primary else ""),
                ]


def _key(contender: str) -> str:
    """The name that cells.csv has for it."""
    return NO_MITIGATION if contender == BASELINE else contender
