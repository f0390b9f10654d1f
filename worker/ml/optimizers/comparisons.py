"""The searches that the papers' swarms are compared with."""

import numpy as np

from worker.ml.optimizers.base import Optimizer, Search, Swarm

PULL = 1.5  # c1 and c2, as in the IBKA paper, whose inertia also falls from 0.9 to 0.4
TOP_SPEED = 0.2  # of the range in an iteration


class PSO(Swarm):
    def settle(self) -> None:
        self.current, self.velocity = self.positions.copy(), np.zeros_like(self.positions)

    def iterate(self) -> Search:
        own, social = PULL * self.rng.random((2, *self.current.shape))
        inertia = 0.9 - 0.5 * self.progress
        velocity = inertia * self.velocity + own * (self.positions - self.current) + social * (self.best - self.current)
        self.velocity = np.clip(velocity, -TOP_SPEED * self.span, TOP_SPEED * self.span)
        self.current = self.clip(self.current + self.velocity)
        yield from self.attempt(self.current)


class RandomSearch(Swarm):
    def iterate(self) -> Search:
        yield self.lower + self.scatter() * self.span


class TPE(Optimizer):
    """Optuna's tree-structured Parzen estimator, one position at a time."""

    recalled: tuple[tuple[np.ndarray, float], ...] = ()

    def recall(self, positions: np.ndarray, losses: np.ndarray) -> None:
        self.recalled = tuple(zip(positions, losses.tolist(), strict=True))
        self.used = len(self.recalled)

    def search(self) -> Search:
        import optuna  # takes half a second, which the other searches need not pay

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        axes: dict[str, optuna.distributions.BaseDistribution] = {
            str(axis): optuna.distributions.FloatDistribution(low, high)
            for axis, (low, high) in enumerate(zip(self.lower, self.upper, strict=True))
        }
        # The seed moves on with the history, or a resumed search would draw its first random positions again.
        seed = int(np.random.SeedSequence((self.seed, len(self.recalled))).generate_state(1)[0])
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        for position, loss in self.recalled:
            params = dict(zip(axes, self.clip(position).tolist(), strict=True))
            study.add_trial(optuna.trial.create_trial(params=params, distributions=axes, value=loss))
        if self.start is not None and not self.recalled:
            study.enqueue_trial(dict(zip(axes, self.start.tolist(), strict=True)))
        while True:
            trial = study.ask(axes)
            losses = yield np.array([[trial.params[axis] for axis in axes]])
            study.tell(trial, float(losses[0]))
