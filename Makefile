# PyBullet has wheels up to Python 3.11. Later versions work, but compile it first.
PYTHON ?= $(shell for p in python3.11 python3.10 python3; do $$p -c 'import ensurepip' 2>/dev/null && echo $$p && break; done)

# The environment has its own rclpy, which must not meet that of a sourced ROS install.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH RMW_IMPLEMENTATION
export ROS_AUTOMATIC_DISCOVERY_RANGE = LOCALHOST

.PHONY: demo test lint setup lock

demo: setup
	.venv/bin/hpl demo $(SETTINGS)

# The tests start hundreds of processes, which must not each compile the package.
test: lint
	.venv/bin/python -m compileall -q hpl_ros
	.venv/bin/pytest --numprocesses 2 --dist worksteal --timeout 300

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

setup: .venv/installed

.venv/installed: requirements/lock.txt setup.py
	@test -n "$(PYTHON)" || { echo "error: no Python can make an environment. Run: sudo apt install python3-venv" >&2; exit 1; }
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	touch .venv/COLCON_IGNORE
	.venv/bin/pip install --quiet --require-hashes --no-deps -r requirements/lock.txt
	.venv/bin/pip install --quiet --no-deps --no-build-isolation --use-pep517 --editable .
	touch $@

lock:
	uv pip compile --quiet --universal --python-version 3.10 --generate-hashes --no-header --no-annotate \
		--all-extras setup.py requirements/tools.in --output-file requirements/lock.txt
