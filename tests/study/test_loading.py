from collections import Counter

import pytest

from robustness.errors import InputError
from robustness.store.store import Store
from robustness.study.loading import load_study, shipped_studies
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "mine.toml")

    return from_text


def keys(study):
    return {cell.id: cell.key for cell in study.cells}


def test_paper_has_the_three_arms_of_the_paper():
    cells = load_study("paper").cells
    arms = Counter((cell.params, cell.mitigation != "none") for cell in cells)
    assert arms == {("tuned", False): 1755, ("tuned", True): 540, ("default", False): 234}
    assert len({cell.key for cell in cells}) == 2529


def test_a_dataset_can_be_kept_to_the_arms_that_name_it(load):
    text = """
        datasets = ["german", { name = "car", arms_only = true }]
        mitigations = ["prune"]
        [[arms]]
        params = "default"
    """
    with pytest.raises(InputError, match=r"datasets\[1\].*no arm names it"):
        load(text)
    arm = """[[arms]]
        datasets = ["car"]
        models = ["lightgbm"]
        mitigations = ["none", "auto"]
    """
    found = {
        (c.model, c.mitigation, c.params) for c in load(text + arm).cells if c.dataset == "car"
    }
    assert found == {("lightgbm", "none", "tuned"), ("lightgbm", "auto", "tuned")}


def test_paper_marks_two_libraries_on_five_datasets_for_the_gpu():
    marked = {(c.dataset, c.model) for c in load_study("paper").cells if "gpu" in c.markers}
    largest = ["adult", "electricity", "bank-marketing", "nomao", "letter"]
    assert marked == {(name, model) for name in largest for model in ("catboost", "xgboost")}


def test_a_cell_is_named_and_marked_by_its_point():
    by_id = {cell.id: cell for cell in load_study("quick").cells}
    cell = by_id["car-xgboost-symmetric-rate40-seed43-reweight"]
    expected = {"tabular", "xgboost", "symmetric", "rate40", "multiclass", "reweight"}
    assert set(cell.markers) == expected
    assert {"ablation", "clean", "binary"} <= set(
        by_id["kc1-catboost-clean-seed42-default"].markers
    )


@pytest.mark.parametrize("name", shipped_studies())
def test_every_shipped_study_loads_without_its_data(name):
    assert load_study(name).conditions


def test_quick_ships_every_tuned_config(tmp_path):
    study = load_study("quick")
    assert TabularTrack(study, Workspace(Store(tmp_path))).tuning_left(study.cells) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seedz = [1]", "seedz: unknown key 'seedz'. Did you mean 'seeds'?"),
        ("Rates = [0.2]", "Did you mean 'rates'?"),
        (
            "[tuning]\ncandidate = 3",
            "tuning.candidate: unknown key 'candidate'. Did you mean 'cand",
        ),
        ("models = ['lightgmb']", "models[0]: unknown model 'lightgmb'. Did you mean 'lightgbm'?"),
        ("models = ['XGBoost']", "Did you mean 'xgboost'?"),
        (
            "noise = ['symetric']",
            "noise[0]: unknown noise kind 'symetric'. Did you mean 'symmetric'",
        ),
        ("rates = [20]", "rates[0]: a rate lies between 0 and 1, not at 20. For 20%, write 0.2."),
        ("rates = [0.0]", "the clean condition always runs"),
        ("rates = [0.2, 0.2]", "rates: 0.2 is listed 2 times"),
        ("rates = 0.2", "rates: input should be a valid list"),
        ("seeds = []", "seeds: list should have at least 1 item"),
        ("seeds = [-1]", "seeds[0]: input should be greater than or equal to 0"),
        ("trees = 0", "trees: input should be greater than or equal to 1; got 0"),
        ("track = 'tabulr'", "Did you mean 'tabular'?"),
        ("format = 2", "format: 2 is not valid"),
        (
            "[tuning]\nsearch = 'halfing'",
            "tuning.search: 'halfing' is not valid. Did you mean 'halv",
        ),
        ("[tuning.space]\ndepht = [3]", "tuning.space.depht: unknown knob 'depht'. Did you mean"),
        ("[tuning.space]\ndepth = { low = 6, high = 4 }", "low (6) is above high (4)"),
        ("[tuning.space]\nrow_share = [1.5]", "row_share must be above 0 and at most 1, not 1.5"),
        (
            "models = [{ name = 'xgboost', params = { depth = 0 } }]",
            "models[0].params.depth: depth",
        ),
        ("models = [{ name = 'skip', import = 'a:B' }]", "'skip' is taken"),
        ("models = [{ name = 'my model', import = 'a:B' }]", "becomes a marker"),
        ("models = [{ name = 'm', import = 'Forest' }]", "write it as 'module:name'"),
        (
            "[[arms]]\nmitigations = ['earlystop']",
            "arms[0].mitigations: unknown name 'earlystop'. D",
        ),
        ("[[arms]]\nparams = 'default'\nrates = [0.3]", "arms[0].rates: unknown rate '0.3'"),
        ("[[arms]]\nnoise = ['symmetric']", "an arm needs `mitigations`"),
        (
            "[[claims]]\nnoise='symmetric'\nrate=0.3\nmore_robust='xgboost'\nthan='lightgbm'",
            "claims[0]: the study does not run 'symmetric 0.3'",
        ),
        (
            "[[claims]]\nnoise='symmetric'\nrate=0.4\nmore_robust='xgbost'\nthan='lightgbm'",
            "claims[0].more_robust: unknown model 'xgbost'. Did you mean 'xgboost'?",
        ),
        ("seeds = [1,", "not valid TOML"),
        (f"seeds = {list(range(20_000))}", "more than 200,000 cells"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_file_and_key(load, text, message):
    with pytest.raises(InputError) as refusal:
        load(f"datasets = ['german']\n{text}")
    assert "mine.toml: " in str(refusal.value)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("'germen'", "Did you mean 'german'?"),
        (
            "{ name = 'x', file = 'gone.csv', target = 'y' }",
            "datasets[0].file: there is no gone.csv",
        ),
        ("{ name = 'x', file = 'mine.toml' }", "datasets[0].target: name the column"),
    ],
)
def test_a_mistake_in_a_dataset_is_named(load, dataset, message):
    with pytest.raises(InputError) as refusal:
        load(f"datasets = [{dataset}]")
    assert message in str(refusal.value)


def test_an_unknown_study_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        load_study("papr")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(load, encoding):
    text = 'description = "Prüfung der Güte"\r\ndatasets = ["german"]\r\n'
    study = load(text, encoding)
    assert study.description == "Prüfung der Güte"
    assert keys(study) == keys(load('datasets = ["german"]'))


def test_a_file_in_a_legacy_code_page_is_refused_not_guessed(load):
    with pytest.raises(InputError, match="save it as UTF-8"):
        load('name = "caf\xe9s"\ndatasets = ["car"]', "cp1252")


def test_reordering_or_growing_a_study_keeps_its_keys(load):
    small = keys(load("datasets = ['car', 'kc1']\nseeds = [1, 2]\nmodels = ['xgboost']"))
    grown = keys(load("seeds = [3, 2, 1]\ndatasets = ['german', 'kc1', 'car']\nrates = [0.4, 0.2]"))
    assert small.items() <= grown.items()


@pytest.mark.parametrize(
    "change", ["trees = 7", "threads = 2", "model_seed = 1", "tuning = { candidates = 3 }"]
)
def test_a_setting_that_changes_results_changes_every_key(load, change):
    before, after = keys(load("datasets = ['car']")), keys(load(f"datasets = ['car']\n{change}"))
    assert before.keys() == after.keys()
    assert not set(before.values()) & set(after.values())


def test_editing_a_users_file_changes_its_keys(load, tmp_path):
    text = "datasets = [{ name = 'x', file = 'x.csv', target = 'y' }]"
    (tmp_path / "x.csv").write_text("a,y\n1,0\n")
    before = keys(load(text))
    (tmp_path / "x.csv").write_text("a,y\n2,0\n")
    assert not set(before.values()) & set(keys(load(text)).values())


def test_a_mitigation_that_no_arm_places_runs_under_every_noise(load):
    study = load("datasets = ['car']\nmitigations = ['early_stop']")
    mitigated = {cell.condition for cell in study.cells if cell.mitigation == "early_stop"}
    assert mitigated == set(study.conditions)


def test_a_reference_of_the_other_track_is_named(tmp_path):
    (file := tmp_path / "study.toml").write_text('track = "ner"\nreference = "wide"')
    with pytest.raises(InputError, match="its track is tabular, not ner"):
        load_study(file)
