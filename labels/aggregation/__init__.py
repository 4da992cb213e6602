"""Models of the voters, which turn an item's votes into a likelihood."""
