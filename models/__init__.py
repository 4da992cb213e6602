"""What model/ holds: a fitted model with everything needed to apply it."""
