"""The dashboards and rules that the chart and Compose install."""

from pathlib import Path

import yaml

_FOLDER = Path(__file__).parents[2] / "charts/forage/monitoring"
ALERTS = _FOLDER / "alerts.yaml"
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
DASHBOARDS = sorted(_FOLDER.glob("dashboards/*.json"))
