"""Deep partial-label learning."""
