"""What model/ holds: a fitted model with everything needed to apply it."""

from candor.moves import keep_old_imports

keep_old_imports()
