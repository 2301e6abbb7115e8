"""Holds the dashboards to the model that Grafana generates from its own schema. Grafana itself is not run."""

import json
import re
import typing
from enum import Enum
from itertools import product

import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.dashboard import Dashboard

from tests.monitoring.shipped import DASHBOARDS


@pytest.fixture(params=DASHBOARDS, ids=lambda path: path.stem)
def dashboard(request):
    return json.loads(request.param.read_text())


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return set() if value is None else {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def check_choices(model):
    """The SDK reads any value into a field, so those of enumerations are tried here."""
    if isinstance(model, list):
        for item in model:
            check_choices(item)
    elif hasattr(model, "to_json"):
        for name, hint in typing.get_type_hints(type(model)).items():
            value = getattr(model, name)
            for kind in (hint, *typing.get_args(hint)):
                if isinstance(kind, type) and issubclass(kind, Enum) and isinstance(value, str | int):
                    kind(value)
            check_choices(value)


def test_grafanas_model_knows_every_field_choice_and_unit(dashboard):
    register_default_plugins()
    model = Dashboard.from_json(dashboard)
    check_choices(model)
    assert leaves(dashboard) - leaves(json.loads(JSONEncoder().encode(model))) == set()
    used = {value for path, value in leaves(dashboard) if path[-1] == "unit"}
    assert used <= {value for value in vars(units).values() if isinstance(value, str)}


def test_panels_have_their_own_ids_and_places_and_use_declared_variables(dashboard):
    panels = dashboard["panels"]
    cells = [
        cell
        for at in (panel["gridPos"] for panel in panels)
        for cell in product(range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"]))
    ]
    assert len(set(cells)) == len(cells) == 24 * (1 + max(y for _, y in cells))
    assert len({panel["id"] for panel in panels}) == len(panels)
    declared = {variable["name"] for variable in dashboard["templating"]["list"]}
    assert set(re.findall(r"\$\{?([a-z]\w+)", json.dumps(panels))) == declared
