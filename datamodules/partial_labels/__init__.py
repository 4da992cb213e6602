"""Rows with candidate sets, and their folds."""
