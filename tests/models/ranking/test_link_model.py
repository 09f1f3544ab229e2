import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresher.models.arrays import sigmoid
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.link_model import MOST_OPENED, LinkModel, load_link_model
from thresher.models.ranking.network import Network
from thresher.models.ranking.parts import ESTIMATED, SIGNALS
from thresher.models.ranking.worth import worth_odds


@given(st.integers(0, 2**32 - 1))
def test_the_shares_of_the_inputs_add_up_to_the_networks_output(seed):
    random = np.random.default_rng(seed)
    network = Network(*(random.normal(size=size) for size in ((6, 4), 4, 4, ())))
    x = random.normal(size=(20, 6)) * (random.random((20, 6)) < 0.5)
    output = np.maximum(x @ network.hidden + network.hidden_bias, 0) @ network.out + network.out_bias
    shares = network.shares(x)
    assert network.base + shares.sum(axis=1) == pytest.approx(output)
    assert not shares[x == 0].any()


def test_the_model_that_ships_was_fitted_on_todays_signals():
    model = load_link_model()
    assert model.signals == [name for names in SIGNALS.values() for name in names]
    assert LinkModel.unpack(model.pack()).pack() == model.pack()


def test_a_signal_far_out_of_range_counts_as_one_at_the_edge():
    model = load_link_model()
    far, further = (model.inputs(model.mean + model.scale * np.sign(model.opens[:-1]) * by) for by in (10, 1e9))
    assert (far == further).all()
    assert model.opened(far[None]) == pytest.approx([MOST_OPENED])


def test_a_link_is_worth_its_own_chance_or_the_rate_of_what_it_opens_up():
    wanted, opened = np.array([2.0, 2.0, -2.0, -30.0, -30.0]), np.array([0, 5, 0, 0.7, 1e6])
    assert sigmoid(worth_odds(wanted, opened)) == pytest.approx([*sigmoid(wanted[:3]), 0.35, 0.7], abs=1e-4)


@given(st.floats(-20, 20), st.floats(0, 30), st.floats(0, 5))
def test_more_chance_or_more_opened_never_lowers_the_worth(wanted, opened, more):
    worth = worth_odds(np.array([wanted, wanted + more, wanted]), np.array([opened, opened, opened + more]))
    assert (sigmoid(worth[1:]) >= sigmoid(worth[0]) - 1e-6).all()


def test_the_learner_finds_the_part_that_misleads_and_keeps_it_when_stored():
    shares = np.random.default_rng(0).normal(size=(2_000, len(ESTIMATED))).astype(np.float32)
    learner = Learner.untrained().learn_residual(shares, -0.2 * shares[:, 3])
    learner = Learner.unpack(learner.count(np.array([0.9, 0.1]), np.array([0.5, 0.0]), seeds=1).pack())
    assert learner.correction(np.eye(len(ESTIMATED))) == pytest.approx(-0.2 * np.eye(len(ESTIMATED))[3], abs=0.02)
    assert (learner.mean_relevance, learner.relevant_pages, learner.seeds) == (0.5, 1, 1)
