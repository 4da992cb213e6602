"""Threads, safe writes, progress and recipes: what every other folder may use."""
