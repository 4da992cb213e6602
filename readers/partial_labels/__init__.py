"""Rows with candidate sets."""
