"""Plain torch networks, and the anchoring layer that can be attached to any of them."""
