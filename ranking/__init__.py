"""From a graph to its likeliest links: retrieval, scoring and calibration."""
