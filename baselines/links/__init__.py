"""Link heuristics."""
