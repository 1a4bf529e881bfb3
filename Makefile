PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-newest test-long benchmark lint types

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	$(BIN)/python -m compileall -q src assets expectations pipelines sql warehouse
	touch $@

demo: install
	$(BIN)/speechmart demo

# Releases must open in older clients, so the tests keep one.
.venv/duckdb-1.4: | install
	$(BIN)/pip install --quiet --no-deps --target $@ "duckdb==1.4.*"

# Two processes fill the cores, so their libraries' own threads would only wait for each other.
test: install .venv/duckdb-1.4
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# A user's install has no constraints, so the tutorial, readers and feature sets are also tested on
# the wheel with the newest libraries that it allows, and without PyTorch.
test-newest:
	rm -rf build/newest build/lib && $(PYTHON) -m venv build/newest
	build/newest/bin/pip install --quiet . hypothesis nltk pytest pytest-xdist soundfile
	WITHOUT_TORCH=1 build/newest/bin/pytest -n 2 --dist loadfile \
		tests/test_tutorial.py tests/readers tests/features

test-long: install
	$(BIN)/pytest -m long

# Needs R with lme4, such as Debian's r-cran-lme4.
benchmark: install
	for name in whole_study scale mixed_models; do $(BIN)/python benchmarks/$$name.py || exit; done

lint: install types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it reads a tree of links shaped like the wheel.
types: install
	rm -rf build/typecheck && mkdir -p build/typecheck/speechmart
	cd build/typecheck/speechmart && ln -s ../../../src/speechmart/* \
		$(addprefix ../../../,assets expectations pipelines sql warehouse) .
	$(BIN)/mypy -p speechmart
