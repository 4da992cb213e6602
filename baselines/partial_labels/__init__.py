"""The classical partial-label methods. Their probabilities order the classes but are not calibrated."""
