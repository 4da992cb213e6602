"""Cross-validate, calibrate and resolve."""
