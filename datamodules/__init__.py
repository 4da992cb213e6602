"""The LightningDataModules, with their splits and batches."""
