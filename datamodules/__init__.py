"""The LightningDataModules, with their splits and batches."""

from candor.moves import keep_old_imports

keep_old_imports()
