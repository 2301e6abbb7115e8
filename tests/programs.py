"""Programs from outside Python that some tests drive, such as Helm and Chromium."""

import os
import shutil

import pytest


def program(name):
    """Where `name` is on PATH. Without it the test is skipped, except in CI, where it fails."""
    if not (path := shutil.which(name)):
        give_up = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
        give_up(f"`{name}` is not on PATH. .ci/run shows how to install it.")
    return path
