"""The table of names: everything that ships, and where it lives. Paths are imported on demand."""

STUDY_CLASSES = {
    "tabular": "robustness.study.tabular:TabularStudy",
    "ner": "robustness.study.ner:NerStudy",
}

TRACKS = {
    "tabular": "robustness.tabular.track:TabularTrack",
    "ner": "robustness.ner.track:NerTrack",
}

MODELS = {
    "catboost": "robustness.tabular.learners.catboost:CatBoost",
    "lightgbm": "robustness.tabular.learners.lightgbm:LightGBM",
    "xgboost": "robustness.tabular.learners.xgboost:XGBoost",
    "hist_boosting": "robustness.tabular.learners.scikit_learn:HistBoosting",
    "random_forest": "robustness.tabular.learners.scikit_learn:RandomForest",
    "logistic_regression": "robustness.tabular.learners.scikit_learn:LogisticRegression",
}

#: The models whose cells are marked `gpu` on a dataset with `gpu = true`.
GPU_MODELS = frozenset({"catboost", "xgboost"})

NOISES = {
    "symmetric": "robustness.tabular.noise:symmetric",
    "asymmetric": "robustness.tabular.noise:pair_flip",
    "instance": "robustness.tabular.noise:instance_dependent",
    "class_conditional": "robustness.tabular.noise:class_conditional",
}

MITIGATIONS = {
    "early_stop": "robustness.tabular.mitigations:early_stop",
    "reweight": "robustness.tabular.mitigations:reweight",
}
