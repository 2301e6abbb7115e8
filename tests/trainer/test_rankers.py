"""The nine networks: their maths, that each learns, and that what is served computes the same."""

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertForSequenceClassification

from forage.errors import ForageError
from forage.trained.ranker import GRAPH, Ranker
from forage.trained.readers import SPARE_ROWS, PieceReader, Vocabulary, WordReader, batch_of
from forage_trainer.export import export
from forage_trainer.rankers.bert import Bert, fetch_bert
from forage_trainer.rankers.complex_matcher import Mixture, trace_of_product
from forage_trainer.rankers.drmm import histograms
from forage_trainer.rankers.interaction import Words
from forage_trainer.rankers.knrm import soft_counts
from forage_trainer.rankers.lesson import WORD_NETWORKS
from forage_trainer.rankers.match_pyramid import pool_dynamically

TERMS = [f"{a}{b}x" for a in "bcdfghjklm" for b in "aeiou"]
ODD_PASSAGES = ["", "?!", "bax", "never seen before", "cex " * 500]


@pytest.fixture(autouse=True)
def repeatable():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def small_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    pieces = {piece: id for id, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *TERMS])}
    tokenizer = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = BertConfig(vocab_size=len(pieces), num_labels=1, initializer_range=0.3, **shape)
    published = BertForSequenceClassification(config).eval()
    published.save_pretrained(folder)
    return folder, published


def start_of(model, small_bert):
    if model == "bert":
        # Without its last layer it gets a new head, which learns in few steps.
        return PieceReader.load(small_bert[0]), Bert(fetch_bert(str(small_bert[0])), 2, 1)
    vectors = torch.randn(1 + SPARE_ROWS + len(TERMS), 24)
    vectors[0] = 0
    reader = WordReader(Vocabulary(language="en", terms=TERMS, query_length=8, passage_length=16))
    return reader, WORD_NETWORKS[model](Words(vectors, torch.rand(len(vectors)), 8, 16))


def tensors(pairs):
    return [torch.from_numpy(ids) for ids in batch_of(pairs)]


def loss_on_new_queries(network, reader, random):
    """Of two passages, the first holds the query."""
    pairs = []
    for _ in range(8):
        words = random.permutation(TERMS)
        pairs += reader.read(" ".join(words[:3]), [" ".join(words[:7]), " ".join(words[3:10])])
    scores = network.sharpness * network(*tensors(pairs))
    return -scores.reshape(-1, 2).log_softmax(dim=1)[:, 0].mean()


@pytest.mark.parametrize("model", [*WORD_NETWORKS, "bert"])
def test_a_ranker_learns_and_is_served_as_it_was_trained(model, small_bert, tmp_path):
    reader, network = start_of(model, small_bert)

    def held_out_loss():
        random = np.random.default_rng(1)
        return sum(loss_on_new_queries(network.eval(), reader, random).item() for _ in range(4))

    before, optimisers, random = held_out_loss(), network.optimisers(), np.random.default_rng(0)
    for _ in range(40):
        loss_on_new_queries(network.train(), reader, random).backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
    assert held_out_loss() < 0.9 * before

    reader.save(tmp_path)
    traced = tensors(reader.read("bax cex", ["cex dix bax", "fox"]))
    export(network, tmp_path / GRAPH, [dict(zip(reader.inputs, traced, strict=True))], network.free_axes)
    served = Ranker(tmp_path, weight=1, reads_openings=False, threads=1)
    for query in ("bax dix", "?", "dix " * 500):
        each_alone = [network(*tensors([pair])).item() for pair in reader.read(query, ODD_PASSAGES)]
        assert served.score(query, ODD_PASSAGES) == pytest.approx(each_alone, abs=2e-3, rel=2e-3)


def test_an_export_that_computes_something_else_is_refused(tmp_path):
    class TwoFaced(torch.nn.Module):
        def forward(self, x):
            return x + 1 if torch.compiler.is_exporting() else x

    with pytest.raises(ForageError, match="differs from the trained one by 1"):
        export(TwoFaced(), tmp_path / GRAPH, [{"x": torch.zeros(2)}], [0])


def test_bert_starts_as_its_checkpoint(small_bert):
    folder, published = small_bert
    encoding = Tokenizer.from_file(str(folder / "tokenizer.json")).encode("bax cex", "cex dix fox")
    expected = published(torch.tensor([encoding.ids]), token_type_ids=torch.tensor([encoding.type_ids]))
    pairs = PieceReader.load(folder).read("bax cex", ["cex dix fox", "a longer one that pads the first"])

    found = Bert(fetch_bert(str(folder)), layers=6, tuned_layers=2)(*tensors(pairs))

    assert found[0].item() == pytest.approx(expected.logits.item(), abs=1e-3)
    assert pairs[0][1].tolist() == [1, 1, 3, 1, 4, 2, 2, 2]


def test_the_complex_match_is_the_trace_of_two_density_matrices():
    states = [torch.nn.functional.normalize(torch.randn(1, length, 8), dim=-1) for length in (3, 5)]
    mixtures = [Mixture(s, torch.rand(1, s.shape[1]).softmax(dim=1)) for s in states]

    def density(mixture):
        kets = torch.complex(*mixture.states[0].chunk(2, dim=-1))
        return sum(p * torch.outer(ket, ket.conj()) for p, ket in zip(mixture.chances[0], kets, strict=True))

    rho, sigma = map(density, mixtures)
    assert rho.trace().item() == pytest.approx(1)
    assert trace_of_product(*mixtures).item() == pytest.approx((rho @ sigma).trace().item(), abs=1e-6)


def test_histograms_and_kernels_count_exact_matches_apart_and_skip_padding():
    matrix, present = torch.tensor([[[1.0, 0.99, -0.9, 0.0]]]), torch.tensor([[True, True, True, False]])

    [[counts]] = histograms(matrix, matrix == 1, present)
    [[kernels]] = soft_counts(matrix, present)

    assert (counts.nonzero().flatten().tolist(), counts.sum()) == ([1, 28, 29], 3)
    assert kernels[[0, 4, 9, 10]].tolist() == pytest.approx(
        [1, 0, np.exp(-0.5) + np.exp(-0.405), 1], abs=1e-4
    )


def test_dynamic_pooling_shares_out_the_text_and_not_its_padding():
    maps = torch.tensor([1.0, 4, 3, 2, 9, 9, 9, 9]).reshape(1, 1, 1, 8)

    assert pool_dynamically(maps, torch.tensor([[5, 5, 5, 5, 0, 0, 0, 0]]), 2).flatten().tolist() == [4, 3]
