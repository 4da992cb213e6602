"""Rows, their schema, and the encodings that turn columns into features."""
