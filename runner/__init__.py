"""One job (fit, evaluate, save, log) and grids of jobs."""

from candor.moves import keep_old_imports

keep_old_imports()
