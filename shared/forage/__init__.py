"""What two or more Forage services need."""

import os

# By default these libraries report their use to their makers. They read this when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
