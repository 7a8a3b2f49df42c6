"""The noise-robust methods. Each is a function `(task, **params) -> Tagger`."""
