"""Hyperparameter search: the space, and the one loop that decides which trial comes next."""
