"""Reads a service's metrics as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families


def samples(stack, service):
    families = text_string_to_metric_families(stack.metrics(service))
    return [sample for family in families for sample in family.samples]


def total(found, name, /, **labels):
    return sum(s.value for s in found if s.name == f"forage_{name}" and labels.items() <= s.labels.items())


def growth(stack, service):
    """A function that says how much a sum of series has grown since this call."""
    before = samples(stack, service)
    return lambda name, **labels: (
        total(samples(stack, service), name, **labels) - total(before, name, **labels)
    )
