import numpy as np
import pytest

from worker.ml.optimizers import BKA1, OPTIMIZERS, SDBO, SSA

LOWER, UPPER = np.array([-5.0, 0, 10, -80]), np.array([5.0, 2, 30, -20])
TARGET = np.array([2.0, 0.5, 24, -33])  # away from both the origin and the centre
SWARMS = [name for name in OPTIMIZERS if name != "tpe"]


def bowl(positions):
    return (((positions - TARGET) / (UPPER - LOWER)) ** 2).sum(1)


def build(name, evaluations=61, seed=0, population=8, **options):
    return OPTIMIZERS[name](LOWER, UPPER, population=population, evaluations=evaluations, seed=seed, **options)


def course(optimizer, function=bowl):
    asked = []
    while not optimizer.done:
        asked.append(optimizer.ask().copy())
        optimizer.tell(function(asked[-1]))
    return np.concatenate(asked)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_starts_where_told_stays_in_the_box_and_spends_exactly_its_budget(name):
    optimizer = build(name, start=LOWER + 1)
    asked = course(optimizer)
    assert len(asked) == 61
    assert (asked[0] == LOWER + 1).all()
    assert ((asked >= LOWER) & (asked <= UPPER)).all()
    assert optimizer.best_loss == bowl(asked).min() == bowl(optimizer.best[None])[0]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_resumes_from_its_seed_and_the_losses_told(name):
    first, resumed = build(name), build(name)
    for _ in range(4):
        losses = bowl(first.ask())
        first.tell(losses)
        resumed.tell(losses)
    assert np.array_equal(course(first), course(resumed))
    assert not np.array_equal(build(name, seed=1).ask(), build(name).ask())


@pytest.mark.parametrize("name", [name for name in SWARMS if name != "random"])
def test_beats_random_search_on_an_off_centre_bowl(name):
    def typical(name):
        return np.median([build(name, 3000, seed, 20).minimise(bowl) for seed in range(3)])

    assert typical(name) < typical("random") / 2


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("loss", [np.nan, np.inf, 1.0])
def test_failed_or_flat_losses_keep_it_in_the_box(name, loss):
    asked = course(build(name), lambda positions: np.full(len(positions), loss))
    assert ((asked >= LOWER) & (asked <= UPPER)).all()


def test_variants_differ_from_each_other():
    assert len({course(build(name)).tobytes() for name in SWARMS}) == len(SWARMS)


@pytest.mark.parametrize("chaotic", [BKA1, SDBO])
def test_chaotic_starts_do_not_die_out(chaotic):
    start = chaotic(np.zeros(3), np.ones(3), population=300, evaluations=300, seed=0).ask()
    assert len(np.unique(start[200:])) == 300
    assert start[200:].std() > 0.2


def test_the_sparrows_range_closes_in():
    optimizer = SSA(LOWER, UPPER, population=10, evaluations=1000, seed=0)
    late = course(optimizer)[-100:]
    assert (np.abs(late - optimizer.best) < 0.02 * (UPPER - LOWER)).all()


def test_the_wrong_number_of_losses_is_an_error():
    with pytest.raises(ValueError, match="8 positions"):
        build("pso").tell([1.0])
