"""From sets and votes to labels: aggregation, calibration and guarantees."""
