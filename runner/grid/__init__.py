"""A grid of jobs: its experiment file, its plan, its launch and its summary."""
