"""Models that find flames in pictures."""

from apps.training.catalogue.entries import ModelEntry, Setting, TaskEntry

MOSAIC = Setting("mosaic_share", "Share of mosaics", 0.6, "linear", 0, 1)
FROM_SCRATCH = (
    Setting("width", "Width (1 is the paper's)", 0.375, "choice", choices=(0.125, 0.25, 0.375, 0.5, 0.75, 1.0)),
    Setting("size", "Picture size in pixels", 320, "choice", choices=(160, 256, 320, 416, 608)),
    Setting("learning_rate", "Learning rate", 0.014, "log", 0.003, 0.04),
    Setting("epochs", "Epochs", 22, "log-integer", 5, 300),
    MOSAIC,
)

TASK = TaskEntry(
    name="fire",
    title="Flames in pictures",
    trains_on="dataset",
    page="pictures",
    details_template="pictures/results.html",
    models=(
        ModelEntry(
            "auto",
            "Fine-tune the detector in use",
            "Goes on from the site's active detector, or from the shipped one. Best with a few hundred pictures.",
            (
                Setting("learning_rate", "Learning rate", 0.0015, "log", 0.0002, 0.01),
                Setting("epochs", "Epochs", 6, "log-integer", 1, 100),
                MOSAIC,
            ),
            tuner="tpe",
        ),
        ModelEntry(
            "yolov5s-a",
            "YOLOv5s-a, from scratch",
            "The paper's network, with a fourth head for small flames and adaptive attention. It needs thousands of "
            "pictures.",
            FROM_SCRATCH,
            tuner="tpe",
        ),
        ModelEntry(
            "yolov5s",
            "Plain YOLOv5s, from scratch",
            "The same without the fourth head and the attention, for comparison.",
            FROM_SCRATCH,
            tuner="tpe",
        ),
    ),
)
