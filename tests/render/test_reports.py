import re
from dataclasses import replace

import pandas as pd
import pytest

from robustness.render.formats.markdown import to_markdown
from robustness.render.study.reports import report, write_reports
from robustness.render.study.terminal import summary, verdict
from robustness.store.records import Details, Provenance
from tests.analysis import made_up
from tests.analysis.made_up import MODELS, absent, analyse, lifelike, scores, study
from tests.render.test_formats import Page, compile_latex, needs_pdflatex

NAMES = ["<script>", "=1+1", "a_b & c", "$x^$", "d4", "d5", "d6", "d7"]
ARMS = [{"params": "default"}, {"mitigations": ["early_stop", "reweight"], "noise": ["symmetric"]}]
METHODS = made_up.MethodStudy(track="methods", name="m")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    grid = study(NAMES, noise=["symmetric", "asymmetric", "instance"], arms=ARMS, name="<script>")
    path = tmp_path_factory.mktemp("report")
    write_reports(lifelike(grid), path)
    figures = re.findall(r"\]\((figures/.*)\.svg\)", (path / "report.md").read_text("utf-8"))
    written = {f"{name}.{suffix}" for name in figures for suffix in ("svg", "pdf")}
    written |= {"report.html", "report.md", "cells.csv", "leaderboard.csv", "ranking.csv"}
    written |= {"ranking.tex", "per_dataset.tex"}
    found = {each for each in path.rglob("[!.]*") if each.is_file()}
    assert {path / name for name in written} == found
    return path


def test_the_report_holds_every_table_and_figure(folder):
    text = (folder / "report.md").read_text(encoding="utf-8")
    expected = [
        *("## Recommendations", "## Leaderboards", "## Rankings by degradation"),
        *("## Confound checks", "## Mitigations", "## Each dataset", "## Provenance"),
        *("## Other metrics (exploratory)", "## Further analyses (exploratory)"),
        *("Binary against multiclass", "class imbalance"),
        *("Nemenyi p | Wilcoxon p, Holm", "Clean validation macro-F1", "depth = 4, l2 = 0.123"),
        *("test rows under other seeds", "Weak draws", "not independent evidence"),
    ]
    assert [words for words in expected if words not in text] == []
    figures = re.findall(r"\]\((figures/.*)\.svg\)", text)
    assert {
        "degradation",
        "critical-difference-symmetric-rate40",
        "leaderboard",
        "mitigations",
    } <= {name.removeprefix("figures/") for name in figures}
    assert all((folder / f"{name}.pdf").exists() for name in figures)


def test_all_but_the_recommendations_is_folded_away(folder):
    source = (folder / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"(?<!<summary>)<h2>(\w+)", source) == ["Recommendations"]
    shown = source[source.index("<main>") : source.index("<details>")]
    assert re.search(r"Under symmetric noise \(0.4\), use catboost\+early_stop: it gains", shown)
    assert "four times in five" in shown


def test_leaderboard_csv(folder):
    board, cells = (pd.read_csv(folder / f"{name}.csv") for name in ("leaderboard", "cells"))
    assert " ".join(board.columns) == (
        "noise model mitigation score clean_score degradation datasets better_than"
    )
    noisy = cells.query("params == 'tuned' and noise != 'clean'")
    means = noisy.groupby(["noise", "model", "mitigation"])[["score", "degradation"]].mean()
    found = board.set_index(means.index.names).sort_index()
    pd.testing.assert_frame_equal(found[means.columns], means)
    assert list(board["clean_score"] - board["score"]) == pytest.approx(list(board["degradation"]))
    assert all(each.is_monotonic_decreasing for _, each in board.groupby("noise")["score"])
    assert set(board["datasets"]) == {8}
    symmetric = board.query("noise == 'symmetric'")
    recipes = list(symmetric["model"] + "+" + symmetric["mitigation"])
    beaten = symmetric["better_than"][0].split(";")
    assert {"catboost+none", "lightgbm+none"} <= set(beaten) < set(recipes[1:])


def test_the_page_is_self_contained_and_names_stay_text(folder):
    source = (folder / "report.html").read_text(encoding="utf-8")
    page = Page(source)
    assert not {"script", "link"} & set(page.tags)
    assert set(re.findall(r'(?:src|href)="(.)', source)) == {"d", "#"}
    assert set(NAMES) <= set(page.texts)
    assert "'=1+1" in set(pd.read_csv(folder / "cells.csv")["dataset"])


@needs_pdflatex
@pytest.mark.parametrize("name", ["ranking.tex", "per_dataset.tex"])
def test_the_latex_compiles_and_fits_the_page(folder, tmp_path, name):
    (tmp_path / name).write_bytes((folder / name).read_bytes())
    assert "Overfull" not in compile_latex(tmp_path / name)


def test_the_csv_files(tmp_path):
    gaps = absent("deselected", lambda cell: cell.rate == 0.2)
    found = analyse(study(rates=[0.2, 0.4]), outcome=gaps)
    write_reports(found, tmp_path)
    cells, ranking = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("cells", "ranking"))
    assert " ".join(cells.columns) == (
        "track dataset model noise rate label_set seed mitigation params status device "
        "realised_rate score degradation macro_f1 id key fits"
    )
    assert (len(cells), set(cells["rate"])) == ((8 + 2) * 3 * 3 * 2, {0, 0.4})
    assert list(cells["fits"]) == [f"fit{key}" for key in cells["key"]]
    assert " ".join(ranking.columns[:11]) == (
        "track noise rate metric model mitigation mean mean_rank friedman_p critical_difference "
        "verdict"
    )
    assert list(ranking["metric"]) == ["degradation"] * 3 + ["score"] * 3
    assert list(ranking["model"]) == MODELS * 2
    assert list(ranking["mean"]) == [0.1, 0.15, 0.2, 0.8, 0.75, 0.7]
    assert list(ranking["mean_rank"]) == [1, 2, 3] * 2
    assert list(ranking["better_than"].fillna("")) == ["xgboost", "", ""] * 2
    assert ranking["friedman_p"][0] == pytest.approx(0.000335, abs=1e-6)
    assert ranking["critical_difference"][0] == pytest.approx(2.344 / 2, abs=1e-3)


def test_cells_csv_does_not_depend_on_when_or_where_the_cells_ran(tmp_path):
    def elsewhere(cell, made):
        return replace(
            made, provenance=Provenance(**{"time": "2030-01-01T00:00:00", "machine": "other"})
        )

    write_reports(analyse(study(2)), tmp_path / "a")
    write_reports(analyse(study(2), outcome=elsewhere), tmp_path / "b")
    assert (tmp_path / "a/cells.csv").read_bytes() == (tmp_path / "b/cells.csv").read_bytes()


def test_a_commit_is_not_credited_with_cells_that_name_none(tmp_path):
    def partly(cell, made):
        return replace(
            made, provenance=Provenance(**{"commit": "abc1234" if cell.seed == 42 else None})
        )

    write_reports(analyse(study(2), outcome=partly), tmp_path)
    expected = "| commit | unknown (48 cells) and abc1234 (24 cells) |"
    assert expected in (tmp_path / "report.md").read_text()


def test_methods_fill_the_mitigation_column_and_bounds_stand_apart(tmp_path):
    write_reports(analyse(METHODS, made_up.method_scores), tmp_path)
    ranking = pd.read_csv(tmp_path / "ranking.csv").query("noise == 'real' and metric == 'score'")
    assert list(ranking["mitigation"]) == ["msr", "bond", "none"]
    assert set(ranking["model"]) == {"small"}
    assert ranking["rate"].isna().all()
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert text.index("## Upper bounds") < text.index("oracle")
    assert "| corpus / a | uniform | 0.000 / 0.000 | 0.200 | 0.050 | -0.150 |" in text


def test_warnings_notes_and_mixed_versions_are_named():
    def outcome(cell, made):
        remarks = {"notes": ["3 rows had no label"], "warnings": ["id gives the label away"]}
        version = "2.0" if cell.id == "d0-catboost-clean-seed42" else "1.0"
        return replace(made, details=Details(dataset=remarks), versions={cell.model: version})

    found = analyse(study(1), outcome=outcome)
    page, terminal = to_markdown(report(found)), "\n".join(summary(found, set()))
    for text in (page, terminal):
        assert "mix versions of catboost: 2.0 (1 cell) and 1.0 (11 cells)" in text
        assert "d0: id gives the label away" in text
    assert page.count("3 rows had no label") == 1


@pytest.mark.parametrize(("on_gpu", "is_said"), [("d0-catboost-clean", True), ("d0-", False)])
def test_a_model_that_ran_on_two_devices_on_one_dataset_is_named(on_gpu, is_said):
    def outcome(cell, made):
        return replace(made, device="cuda" if cell.id.startswith(on_gpu) else "cpu")

    page = to_markdown(report(analyse(study(2), outcome=outcome)))
    assert ("cells of catboost on one dataset come from a CPU and a GPU" in page) == is_said


@pytest.mark.parametrize("labels", ["clean", "real"])
def test_a_validation_score_on_noisy_labels_is_not_called_clean(labels):
    def outcome(cell, made):
        return replace(made, details=Details(tuning={"validation_score": 0.6}))

    grid = study(2)
    grid = grid.model_copy(update={"tuning": grid.tuning.model_copy(update={"labels": labels})})
    page = to_markdown(report(analyse(grid, outcome=outcome)))
    assert ("Clean validation" in page) == (labels == "clean")


SMALL = {
    "one cell a condition": lambda: lifelike(study(1, seeds=[42], models=["catboost"], arms=ARMS)),
    "one dataset": lambda: lifelike(study(1, arms=ARMS)),
    "two datasets, two models": lambda: lifelike(study(2, models=MODELS[:2], arms=ARMS)),
    "all ties": lambda: analyse(study(arms=ARMS), scores(damage=dict.fromkeys(MODELS, 0.0))),
    "nothing stored": lambda: analyse(study(), outcome=absent("missing", bool)),
    "nothing selected": lambda: analyse(study(), outcome=absent("deselected", bool)),
    "all skipped": lambda: analyse(study(), outcome=absent("skipped", bool)),
    "clean only": lambda: analyse(study(), outcome=absent("deselected", lambda c: c.rate)),
    "no twins": lambda: analyse(study(), outcome=absent("failed", lambda c: not c.rate)),
}


@pytest.mark.parametrize("case", SMALL)
def test_small_and_broken_studies_get_a_report_that_claims_nothing(tmp_path, case):
    found = SMALL[case]()
    write_reports(found, tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    terminal = "\n".join(summary(found, {"ranking", "confounds", "recommendations"}))
    terminal += "\n".join(verdict(found))
    for text in (page, terminal):
        assert not re.search(r"\bnan\b|\bNone\b|, use |is more robust", text)
    assert "ranked" not in set(pd.read_csv(tmp_path / "ranking.csv")["verdict"])
