# A thin front to the presets in CMakePresets.json.

PYTHON ?= python3
JOBS ?= $(shell nproc)

.PHONY: all demo test packages test-packages clean

all: packages
	cmake --preset release
	cmake --build --preset release -j $(JOBS) --target smaug_cli

demo: all
	build/bin/smaug run resnet50 --verify

test: packages .venv/ready .venv-tosa/ready
	cmake --preset release -DSMAUG_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python
	cmake --build --preset release -j $(JOBS)
	ctest --preset release -j $(JOBS)
	.venv/bin/pytest -n $(JOBS)
	.venv-tosa/bin/pytest tests/tosa

packages:
	@sh cmake/install-packages.sh $$(cat apt-packages.txt)

test-packages:
	@sh cmake/install-packages.sh $$(cat apt-packages-test.txt)

.venv/ready: requirements-dev.txt
# The TOSA reference model pins older versions of NumPy and ml-dtypes.
.venv-tosa/ready: requirements-tosa.txt
.venv/ready .venv-tosa/ready: | test-packages
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $^
	touch $@

clean:
	rm -rf build .venv .venv-tosa
