"""The equations of the composer and the session model, on numbers."""

import math
import random

import torch
from torch.nn.functional import conv2d, normalize

from forage.text.mining import Miner
from forage_trainer.composer.lesson import triplet_loss
from forage_trainer.composer.rotation import ComplexConvolution, rotated
from forage_trainer.session.examples import turns_from
from forage_trainer.session.habits import Habit
from forage_trainer.session.state_vectors import StateVectors


def test_a_rotation_is_a_complex_product_that_its_conjugate_undoes():
    vectors, angles = torch.randn(3, 8), torch.randn(3, 4)
    turned = rotated(vectors, angles)
    expected = torch.complex(*vectors.chunk(2, dim=-1)) * torch.exp(1j * angles)
    torch.testing.assert_close(torch.complex(*turned.chunk(2, dim=-1)), expected)
    torch.testing.assert_close(rotated(turned, -angles), vectors)


def test_the_convolution_is_a_complex_one():
    layer, (x, y) = ComplexConvolution(2, 3), torch.randn(2, 1, 2, 8, 8)
    filters = torch.complex(layer.real.weight, layer.imaginary.weight)
    expected = conv2d(torch.complex(x, y), filters, stride=2, padding=1)
    torch.testing.assert_close(torch.complex(*layer(x, y).chunk(2, dim=1)), expected)


def test_the_triplet_loss_takes_the_three_hardest_rivals():
    scores, wanted = torch.tensor([[-9.0, 2, 1, 2, 3]]), torch.tensor([[False, True, False, False, False]])
    assert math.isclose(
        triplet_loss(scores, wanted), sum(math.log1p(math.e**n) for n in (-1, 0, 1)) / 3, rel_tol=1e-5
    )


def test_untrained_a_late_phrase_joins_the_nearest_state_vector_and_padding_joins_none():
    phrases = normalize(torch.tensor([[[1.0, 0, 0], [0, 1, 0], [0.1, 1, 0.5], [1, 1, 1]]]), dim=-1)
    vectors, _, weights = StateVectors(3, 2).eval()(phrases, torch.tensor([[0.5, 0.25, 0.25, 0]]))
    torch.testing.assert_close(weights, torch.tensor([[0.5, 0.5]]))
    torch.testing.assert_close(
        vectors[0], normalize(torch.stack([phrases[0, 0], phrases[0, 1:3].sum(dim=0)]))
    )


def test_the_choice_of_state_vector_is_learnt():
    state, phrases = StateVectors(4, 2), normalize(torch.randn(16, 3, 4), dim=-1)
    state(phrases, torch.full((16, 3), 1 / 3))[0].sum().backward()
    assert state.policy[-1].weight.grad.abs().sum() > 0


def test_a_pictures_own_phrases_are_no_habit_of_it():
    pictures = torch.eye(8)[:2]
    habit = Habit(phrases=pictures, meant_for=pictures)
    lookalike = normalize(pictures[:1] + 0.01)
    assert habit(pictures, pictures).max() < 0.1 < 0.9 < habit(lookalike, lookalike)


def test_captions_give_a_turn_for_each_thing_once():
    captions = ["A black dog is on the beach with a red ball.", "The black dog has a ball."]
    turns = turns_from(["wet sand"], captions, Miner("en"), random.Random(0))
    assert sorted(turns) == ["beach", "black dog", "red ball", "wet sand"]
