"""Networks that score pairs of a graph's nodes."""
