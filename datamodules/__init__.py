"""Files to checked arrays, splits and batches."""
