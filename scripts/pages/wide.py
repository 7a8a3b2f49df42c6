"""The leaderboards of `wide`, and its gains apart from the tables that `auto` was developed on."""

import pandas as pd
from pages.stored import analysis, by_dataset, with_interval

from robustness.analysis.leaderboard import Leaderboard
from robustness.analysis.results import RecipeName
from robustness.analysis.statistics import estimate
from robustness.render.formats.document import TextTable
from robustness.render.formats.numbers import number

#: Those with the same origin as a table that `auto` was developed on.
SEEN_BY_AUTO = [
    *("breast-cancer", "german", "uci-adult", "uci-car", "uci-contraceptive", "uci-hypothyroid"),
    *("uci-image-segments", "uci-page-blocks", "uci-pendigits", "uci-spambase"),
    *("uci-credit-approval", "uci-credit-default", "uci-grid-stability", "uci-magic"),
    *("uci-mushroom", "uci-nursery", "uci-optdigits", "uci-shuttle", "uci-splice"),
    *("uci-tic-tac-toe", "uci-vehicle", "uci-yeast", "uci-wine-quality", "uci-musk"),
]


def wide_leaderboard() -> TextTable:
    boards = analysis("wide").leaderboards
    rows = [
        [str(entry.recipe), number(entry.clean_score), *(_place(b, entry.recipe) for b in boards)]
        for entry in boards[0].entries
    ]
    return TextTable(["Recipe", "Clean", *(board.noise for board in boards)], rows)


def _place(board: Leaderboard, recipe: RecipeName) -> str:
    [score] = (entry.score for entry in board.entries if entry.recipe == recipe)
    return f"{number(score)} ({len(board.better_than(recipe))})"


def wide_unseen() -> TextTable:
    rows = []
    for board in analysis("wide").leaderboards:
        cured, plain = (
            by_dataset("wide", "score", noise=board.noise, mitigation=name)
            for name in ("auto", "none")
        )
        gains: pd.Series = (cured - plain).mean(axis=1)
        parts = gains[SEEN_BY_AUTO], gains.drop(SEEN_BY_AUTO)
        rows.append([board.noise, *(with_interval(estimate(part.to_numpy())) for part in parts)])
    return TextTable(["Noise", "On those 24", "On the other 20"], rows)


TABLES = (wide_leaderboard, wide_unseen)
