"""Neural link prediction."""
