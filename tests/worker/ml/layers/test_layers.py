import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from worker.ml.layers.autoformer import Autoformer, auto_correlation, decompose
from worker.ml.layers.informer import Informer, prob_sparse
from worker.ml.layers.transformer import TransformerEncoder


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_width_is_rounded_to_suit_the_heads():
    assert TransformerEncoder(1, 29, 9)(torch.randn(2, 7, 1)).shape == (2, 7, 36)


def test_prob_sparse_attends_fully_for_a_few_queries_and_averages_for_the_rest():
    queries, keys, values = torch.randn(3, 1, 1, 40, 8)
    sparse = prob_sparse(queries, keys, values)[0, 0]
    exact = torch.isclose(sparse, scaled_dot_product_attention(queries, keys, values)[0, 0], atol=1e-5).all(dim=1)
    assert exact.sum() == 8
    assert torch.allclose(sparse[~exact], values[0, 0].mean(dim=0))


def test_causal_prob_sparse_takes_no_later_value():
    queries, keys, values = torch.randn(3, 1, 1, 20, 4)
    changed = values.clone()
    changed[..., 10:, :] += 5
    before, after = (prob_sparse(queries, keys, each, causal=True)[..., :10, :] for each in (values, changed))
    assert torch.allclose(before, after)


def test_auto_correlation_finds_the_delay():
    keys = 3 * torch.randn(1, 1, 32, 4)
    assert torch.allclose(auto_correlation(keys.roll(5, 2), keys, keys), keys.roll(-5, 2), atol=1e-3)


def test_decomposition_leaves_a_straight_line_in_the_trend():
    seasonal, _ = decompose(torch.arange(12.0).reshape(1, 12, 1), 5)
    assert seasonal[0, 2:-2].abs().max() < 1e-5


@pytest.mark.parametrize("build", [lambda: Informer(3, 4, 16, 6, 6), lambda: Autoformer(3, 4, 16, 2, 2, 5)])
def test_windows_in_a_batch_do_not_see_each_other(build):
    network, windows = build().eval(), torch.randn(5, 18, 3)
    assert torch.allclose(network(windows)[:1], network(windows[:1]), atol=1e-4)
