"""Models that name the cause of an anomaly curve."""

from apps.training.catalogue.entries import ModelEntry, Setting, TaskEntry

HIDDEN = Setting("hidden", "Hidden nodes", 48, "log-integer", 16, 128)
EPOCHS = Setting("epochs", "Epochs", 50, "choice", choices=(50,))  # the paper fixes it
TRANSFORMER = (
    Setting("filters", "Filters", 32, "log-integer", 16, 128, multiple_of="heads"),
    Setting("kernel", "Convolution kernel", 5, "choice", choices=(3, 5, 7)),
    Setting("heads", "Attention heads", 4, "integer", 4, 12),
    Setting("layers", "Encoder layers", 1, "integer", 1, 2),
    HIDDEN,
    Setting("learning_rate", "Learning rate", 8e-3, "log", 1e-4, 1e-1),
    EPOCHS,
)


def _machine(width: float, gamma: float) -> tuple[Setting, ...]:
    """Wider than the paper's ranges, which do not suit standardised features."""
    return (
        Setting("kernel_width", "RBF kernel width", width, "log", 0.1, 100),
        Setting("gamma", "Regularisation γ", gamma, "log", 1e-2, 1e4),
    )


def _model(name: str, title: str, summary: str, settings: tuple[Setting, ...]) -> ModelEntry:
    return ModelEntry(name, title, summary, settings, tuner="sgdbo", short_trials=name not in ("lssvm", "svm"))


TASK = TaskEntry(
    name="curves",
    title="Cause of an anomaly curve",
    trains_on="dataset",
    page="anomalies",
    details_template="anomalies/scores.html",
    models=(
        _model(
            "auto",
            "Automatic",
            "Random kernels, durations and rates, and trees, weighed by cross-validation. Trains in seconds.",
            (
                *_machine(1.5, 200),
                Setting("descriptor_share", "Weight of durations and rates", 0.15, "log", 0.02, 0.8),
                Setting("trees", "Trees", 100, "log-integer", 50, 400),
                Setting("tried", "Features tried at a split", 80, "log-integer", 20, 300),
            ),
        ),
        _model(
            "transformer-lssvm",
            "Transformer-LSSVM",
            "Seven statistics and seven Transformer features, classified by a least-squares SVM.",
            (*TRANSFORMER, *_machine(4, 30)),
        ),
        _model("transformer", "Transformer", "The Transformer encoder alone, for comparison.", TRANSFORMER),
        _model(
            "rnn",
            "RNN",
            "A plain recurrent network, for comparison.",
            (HIDDEN, Setting("learning_rate", "Learning rate", 8e-3, "log", 1e-4, 1e-1), EPOCHS),
        ),
        _model("lssvm", "LSSVM", "A least-squares SVM on the seven statistics, for comparison.", _machine(2, 30)),
        _model("svm", "SVM", "A support vector machine on the seven statistics, for comparison.", _machine(2, 30)),
    ),
)
