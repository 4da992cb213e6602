"""Pictures for the methods that learn from pixels: from files, arrays or a Dataset, and loaded for each batch."""
