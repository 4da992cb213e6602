"""Graphs and their edge splits."""
