ifeq ($(OS),Windows_NT)  # run make from Git Bash
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALLED := .venv/.installed
unexport PYTHONDONTWRITEBYTECODE

BENCH ?= reading limits start_up dnpl_speed plus_cost default_method link_speed layers grid_speed scaling retrieval large_graph larger_graph dense_graph

.PHONY: demo docs test pytest lint bench

demo: $(INSTALLED)
	$(BIN)/python sweep.py experiment=demo

# The reference comes from the source, which Sphinx does not watch, so it reads all pages anew.
docs: $(INSTALLED)
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs

test: $(INSTALLED)
	$(MAKE) -j 2 lint pytest

pytest: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist worksteal

bench: $(INSTALLED)
	for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || exit; done

# radon's rank D is a complexity above 20; unlike ruff, it counts `and`, `or` and comprehensions.
# mypy cannot follow the mapping of the root to `candor`, so it reads the tree through a link of that name.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	! $(BIN)/radon cc --min D --show-complexity --ignore 'tests,benchmarks,build,outputs,docs' . | grep .
	links=$$(mktemp -d) && trap 'rm -r "$$links"' EXIT && ln -s "$(CURDIR)" "$$links/candor" && cd "$$links" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file candor/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
		--exclude '^candor/(tests|benchmarks|build|outputs|docs)/' -p candor

# To compile every installed module takes a minute, and few of them are ever imported.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -c constraints.txt torch==2.13.0
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e '.[dev]'
	touch $@
