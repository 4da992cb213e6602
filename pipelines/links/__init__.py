"""Fit, calibrate and shortlist."""
