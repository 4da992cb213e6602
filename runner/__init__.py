"""One job (fit, evaluate, save, log) and grids of jobs."""
