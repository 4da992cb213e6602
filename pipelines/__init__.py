"""One pipeline for each task: data in, model and findings out. The commands and the estimators both run these."""
