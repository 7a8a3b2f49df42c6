"""A Bayesian model for two classes whose labels are mostly noise: the judges and a few rules."""
