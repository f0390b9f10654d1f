"""Models of equipment: remaining life, type of fault and risk of failure."""

from apps.training.catalogue.entries import ModelEntry, Setting, TaskEntry

TREES = (
    Setting("rounds", "Rounds of training", 300, "log-integer", 10, 1000),
    Setting("leaves", "Leaves of a tree", 12, "log-integer", 4, 64),
    Setting("tree_rate", "Learning rate of the trees", 0.04, "log", 0.01, 0.3),
    Setting("feature_share", "Share of features for a tree", 0.25, "linear", 0.05, 1),
)
TRAINING = (
    Setting("width", "Width of the branches", 32, "log-integer", 16, 128),
    Setting("dropout", "Dropout", 0.1, "linear", 0, 0.5),
    Setting("learning_rate", "Learning rate", 4e-3, "log", 3e-4, 2e-2),
    Setting("batches", "Batches of training", 1200, "log-integer", 20, 6000),
)
DFNN = (Setting("filters", "Convolution kernels", 16, "log-integer", 8, 64),)
STAN = (Setting("heads", "Attention heads", 2, "choice", choices=(1, 2, 4, 8)),)
LSTM = (Setting("hidden", "LSTM cells", 48, "log-integer", 16, 128),)

TASK = TaskEntry(
    name="faults",
    title="Equipment faults",
    trains_on="dataset",
    page="fault-data",
    details_template="equipment/scores.html",
    models=(
        ModelEntry(
            "auto",
            "Automatic",
            "Tries boosted trees, small networks and linear models, and keeps what wins on held-back machines.",
            TREES,
            tuner="tpe",
        ),
        ModelEntry(
            "lods",
            "LODS",
            "Branches for sensors, sound and pictures, attention over time and sensors, and an LSTM on them all.",
            (*TRAINING, *DFNN, *STAN, *LSTM),
            tuner="pso",
        ),
        ModelEntry("dfnn-stan", "LODS without its LSTM", "For comparison.", (*TRAINING, *DFNN, *STAN), tuner="pso"),
        ModelEntry("dfnn-lstm", "LODS without attention", "For comparison.", (*TRAINING, *DFNN, *LSTM), tuner="pso"),
        ModelEntry(
            "stan-lstm",
            "LODS without its fusion network",
            "For comparison. It reads sensors alone.",
            (*TRAINING, *STAN, *LSTM),
            tuner="pso",
        ),
        ModelEntry(
            "trees",
            "Boosted trees",
            "On each sensor's drift, and on summaries of sound and pictures. Trains in seconds.",
            TREES,
            tuner="tpe",
        ),
    ),
)
