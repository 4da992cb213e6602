"""Networks, losses, anchoring, and the methods that train them by gradient steps."""
