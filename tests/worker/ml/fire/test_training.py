from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import torch

from minesafety.refusal import Refusal
from tests.worker.ml.fire.painted import painted_pictures
from worker.ml.fire import export
from worker.ml.fire.detector import Detector
from worker.ml.fire.loss import complete_overlap, detection_loss
from worker.ml.fire.mosaic import Batches
from worker.ml.fire.network import Design, Yolo
from worker.ml.fire.pictures import split_by_scene
from worker.ml.fire.problem import detected
from worker.ml.fire.training import Recipe, Training, results_of

TINY = Design(width=0.125, size=96)


def test_it_learns_and_both_exports_find_what_the_network_does():
    torch.manual_seed(0)
    pictures, unseen = painted_pictures(48), painted_pictures(24, seed=1)
    training = Training(Yolo(TINY), pictures, Recipe(views=1100, learning_rate=0.03), seed=0)
    training.run_until(1)
    in_torch = results_of(training.result, unseen).average_precision()
    assert in_torch > 0.7
    for model in export.in_floats(training.result), export.in_int8(training.result, pictures[:8]):
        assert detected(Detector(model), unseen).average_precision() == pytest.approx(in_torch, abs=0.1)


def test_a_resumed_training_ends_as_an_unbroken_one():
    def begin():
        torch.manual_seed(0)
        return Training(Yolo(TINY), painted_pictures(6), Recipe(views=64), seed=0)

    unbroken, resumed, file = begin(), begin(), BytesIO()
    unbroken.run_until(0.5)
    torch.save(unbroken.state_dict(), file)
    resumed.load_state_dict(torch.load(BytesIO(file.getvalue()), weights_only=True))
    assert resumed.run_until(1) == unbroken.run_until(1)
    torch.testing.assert_close(resumed.result.state_dict(), unbroken.result.state_dict())


@pytest.mark.parametrize(("small_head", "cells"), [(True, 384 + 96 + 24 + 6), (False, 96 + 24 + 6)])
def test_the_fourth_head_has_a_cell_every_four_pixels(small_head, cells):
    network = Yolo(replace(TINY, small_head=small_head)).eval()
    assert network(torch.zeros(1, 64, 96, 3, dtype=torch.uint8)).shape == (1, cells, 5)


@pytest.mark.parametrize("mosaic_share", [0, 1])
def test_boxes_stay_on_their_flames(mosaic_share):
    views, owners, boxes = Batches(painted_pictures(12), 96, seed=0).draw(40, 64, mosaic_share)
    assert len(boxes) > 15
    for owner, (x, y, width, height) in zip(owners, boxes, strict=True):
        inside = views[
            owner, round(y - height / 2) : round(y + height / 2), round(x - width / 2) : round(x + width / 2)
        ]
        assert (inside[..., 0].astype(int) - inside[..., 2] > 40).mean() > 0.65


def test_complete_overlap_charges_for_distance_and_shape():
    true = torch.tensor([[1.0, 1, 2, 2]] * 3)
    found = torch.tensor([[1.0, 1, 2, 2], [2, 1, 2, 2], [1, 1, 2, 1]])
    shape = 4 / np.pi**2 * (np.arctan(1) - np.arctan(2)) ** 2
    assert complete_overlap(found, true).tolist() == pytest.approx([1, 1 / 3 - 1 / 13, 0.5 - shape**2 / (0.5 + shape)])


@pytest.mark.parametrize("side", [2.0, 9.0, 64.0])
def test_a_flame_of_any_size_raises_some_score(side):
    network = Yolo(TINY)
    outputs = network(torch.zeros(2, 64, 64, 3, dtype=torch.uint8)).detach()
    outputs[..., 0] = -12
    outputs.requires_grad_()
    cells = network.head.cells([(64 // stride,) * 2 for stride in network.head.strides], outputs.device).T
    detection_loss(outputs, cells, torch.tensor([1]), torch.tensor([[32, 32, side, side]])).backward()
    assert (outputs.grad[..., 0] < 0).any(1).tolist() == [False, True]


def test_no_scene_crosses_a_split_and_stated_splits_hold():
    pictures = [replace(each, group=f"camera {number // 4}") for number, each in enumerate(painted_pictures(60))]
    pictures[0] = replace(pictures[0], split="test")
    splits = split_by_scene(pictures)
    scenes = [{picture.scene for picture in part} for part in vars(splits).values()]
    assert sum(map(len, scenes)) == 15
    assert sum(map(len, vars(splits).values())) == 60
    assert pictures[0] in splits.test


def test_one_scene_cannot_test_itself():
    with pytest.raises(Refusal, match="three different scenes"):
        split_by_scene([replace(picture, group="one camera") for picture in painted_pictures(30)])
