"""Arrays to numbers. Imports no other folder."""
