"""The tabular track: noise, learners, tuning, mitigations and metrics."""

#: Raise it when a change of ours alters results, so that stored ones are no longer reused.
RECIPE = 1
