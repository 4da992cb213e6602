"""The Graph type, sparse products, and what structure and features say about a pair."""
