"""Named entity recognition under label noise. Importing this package imports no torch."""

#: Raise it when a change of ours alters results, so that stored ones are made again.
RECIPE = 1
