"""The loop that every model learns in, on a lesson as small as a straight line."""

import time

import pytest
import torch

from forage.errors import ForageError
from forage.trained.request import Plan
from forage_trainer.fitting import Fitting


class Line:
    """To learn y = 2x, with a dense weight and a sparse one."""

    cases_a_step = 4

    def __init__(self, held_out_slope=2):
        torch.manual_seed(0)
        self.network = torch.nn.Sequential(
            torch.nn.Embedding(12, 8, sparse=True), torch.nn.Dropout(0.1), torch.nn.Linear(8, 1)
        )
        self.training = [(x, 2.0 * x) for x in range(12)]
        self.held_out = [(x, held_out_slope * x) for x in (3.0, 7.0)]

    def optimisers(self):
        table, _, layer = self.network
        return [torch.optim.SparseAdam(table.parameters(), 0.02), torch.optim.Adam(layer.parameters(), 0.02)]

    def loss(self, cases, random):
        x, y = torch.tensor(cases).T
        return (self.network(x.long())[:, 0] - y + 0.01 * random.random()).square().mean()


def fit(lesson, folder, report=lambda share: None, **plan):
    return Fitting(lesson, Plan(model="knrm", **plan), folder, checkpoint_seconds=0).run(report)


def test_a_resumed_training_ends_exactly_as_an_unbroken_one(tmp_path_factory):
    unbroken, resumed, shares = Line(), Line(), []
    expected = fit(unbroken, tmp_path_factory.mktemp("unbroken"), epochs=6)
    folder = tmp_path_factory.mktemp("broken")

    def crash_midway(share):
        if share > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(Line(), folder, crash_midway, epochs=6)
    found = fit(resumed, folder, shares.append, epochs=6)

    assert shares[0] > 0.4 and shares[-1] == 1
    assert found.checks == expected.checks and found.checks[-1].held_out < found.checks[0].held_out
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict())


def test_learning_that_does_harm_stops_early_and_is_taken_back(tmp_path):
    lesson = Line(held_out_slope=-2)

    progress = fit(lesson, tmp_path, epochs=50)

    assert [check.epoch for check in progress.checks] == [0, 1, 2]
    torch.testing.assert_close(lesson.network.state_dict(), Line().network.state_dict())


def test_a_loss_that_is_no_number_fails_the_training(tmp_path):
    with pytest.raises(ForageError, match="no longer a number"):
        fit(Line(held_out_slope=float("nan")), tmp_path)


def test_learning_keeps_to_its_time(tmp_path):
    class Slow(Line):
        def loss(self, cases, random):
            time.sleep(0.05)
            return super().loss(cases, random)

    progress = fit(Slow(), tmp_path, epochs=1000, seconds=0.2)

    assert 1 <= progress.step <= 4 and progress.checks[-1].training is not None
