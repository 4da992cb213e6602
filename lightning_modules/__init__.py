"""The LightningModules, their losses and callbacks, and the methods that train them."""

from candor.moves import keep_old_imports

keep_old_imports()
