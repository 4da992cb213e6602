"""The LightningModules, their losses and callbacks, and the methods that train them."""
