"""The models that forecast methane. The networks are far smaller than their papers', to train in a minute on a CPU."""

from dataclasses import replace

from apps.training.catalogue.entries import ModelEntry, Setting, TaskEntry

EPOCHS = Setting("epochs", "Epochs", 12, "log-integer", 6, 40)
RATE = Setting("learning_rate", "Learning rate", 4e-3, "log", 1e-4, 3e-2)
DECAY = Setting("weight_decay", "Weight decay (L2)", 0.4, "log", 1e-4, 1)
FITTING = (RATE, DECAY, EPOCHS)
CNN = (
    Setting("filters", "Convolution filters", 32, "log-integer", 8, 96),
    Setting("kernel", "Kernel size", 3, "integer", 2, 7),
    Setting("dropout", "Dropout", 0.05, "linear", 0, 0.4),
)
UNITS = Setting("units", "LSTM units", 24, "log-integer", 8, 128)
ATTENTION = Setting("attention", "Attention units", 16, "log-integer", 4, 64)
DENOISING = Setting("denoising", "Wavelet threshold (1 is the universal threshold)", 0.1, "linear", 0, 1)
TRANSFORMER = (
    Setting("width", "Model width", 16, "log-integer", 8, 128, multiple_of="heads"),
    Setting("heads", "Attention heads", 2, "integer", 1, 8),
    Setting("encoders", "Encoder layers", 2, "integer", 1, 6),
)

SCBA = ModelEntry(
    "scba",
    "CNN-BiLSTM-Attention (SCBA)",
    "Denoises two hours of a sensor and its neighbours, then reads them with a CNN, a BiLSTM and attention.",
    (*CNN, UNITS, ATTENTION, DENOISING, *FITTING),
)
MLP = ModelEntry(
    "mlp",
    "Small neural network",
    "Two hidden layers on recent changes, the past day and the time.",
    (Setting("width", "Hidden units", 128, "log-integer", 16, 256), *FITTING),
)
LINEAR = ModelEntry(
    "linear",
    "Linear regression",
    "Ridge regression on recent changes, for each sensor. Trains in seconds.",
    (Setting("penalty", "Ridge penalty", 1000.0, "log", 1, 1e5),),
    short_trials=False,
)
TREES = ModelEntry(
    "trees",
    "Boosted trees",
    "LightGBM on recent changes, the past day and the time.",
    (
        Setting("rounds", "Trees", 300, "log-integer", 50, 1000),
        Setting("leaves", "Leaves", 31, "log-integer", 4, 128),
        Setting("leaf_size", "Fewest examples in a leaf", 60, "log-integer", 10, 500),
        Setting("feature_share", "Share of inputs for each tree", 0.2, "linear", 0.05, 0.8),
        Setting("learning_rate", "Learning rate", 0.05, "log", 0.01, 0.2),
    ),
)
AUTO = ModelEntry(
    "auto",
    "Automatic blend",
    "Trains CNN-BiLSTM-Attention, boosted trees, a small network and linear regression, and blends those that do best.",
    tuple(
        replace(setting, name=f"{member.name}.{setting.name}", label=f"{member.title}: {setting.label}")
        for member in (SCBA, TREES, MLP, LINEAR)
        for setting in member.settings
    ),
)

TASK = TaskEntry(
    "forecast",
    "Methane forecast",
    "site",
    (
        AUTO,
        SCBA,
        ModelEntry(
            "informer-bilstm",
            "Informer-BiLSTM",
            "An Informer and a BiLSTM in parallel, fused by a fully connected layer.",
            (
                *TRANSFORMER,
                replace(RATE, name="informer_learning_rate", label="Informer learning rate"),
                UNITS,
                DECAY,
                replace(RATE, label="BiLSTM learning rate"),
                EPOCHS,
            ),
            tuner="ibka",
        ),
        ModelEntry("scba-univariate", "SCBA, one sensor", "SCBA without the neighbouring sensors.", SCBA.settings),
        ModelEntry("scba-no-cnn", "SCBA without its CNN", "An ablation.", (UNITS, ATTENTION, DENOISING, *FITTING)),
        ModelEntry("scba-no-bilstm", "SCBA without its BiLSTM", "An ablation.", (*CNN, ATTENTION, DENOISING, *FITTING)),
        ModelEntry("scba-no-attention", "SCBA without attention", "An ablation.", (*CNN, UNITS, DENOISING, *FITTING)),
        ModelEntry("lstm", "LSTM", "One recurrent layer.", (UNITS, *FITTING)),
        ModelEntry("bilstm", "BiLSTM", "One recurrent layer, read both ways.", (UNITS, *FITTING)),
        ModelEntry("attention-lstm", "Attention-LSTM", "An LSTM, then attention.", (UNITS, ATTENTION, *FITTING)),
        ModelEntry(
            "transformer-lstm", "Transformer-LSTM", "An encoder, then an LSTM.", (*TRANSFORMER, UNITS, *FITTING)
        ),
        ModelEntry(
            "informer",
            "Informer",
            "Sparse attention, distilling and a generative decoder.",
            (*TRANSFORMER, *FITTING),
            tuner="ibka",
        ),
        ModelEntry(
            "autoformer",
            "Autoformer",
            "Trend and season apart, with auto-correlation in place of attention.",
            (*TRANSFORMER, Setting("span", "Moving average, in steps", 7, "integer", 3, 15), *FITTING),
            tuner="ibka",
        ),
        MLP,
        TREES,
        LINEAR,
        ModelEntry("no-change", "No change", "The newest reading, held. Every other model must beat it."),
    ),
    page="forecasts",
    details_template="forecasts/details.html",
)
