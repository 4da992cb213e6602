"""Methods that are not trained by gradient steps."""
