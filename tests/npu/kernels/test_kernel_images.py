"""Image operators and rotated boxes, against torch, formulas and the figures of upstream's examples."""

import ctypes
import ctypes.util
import os

import pytest
import torch
import torch.nn.functional as F
from npu_harness import call, int32, integers, matches, rejections, uniform

PIXELS = integers(2, 3, 4, 5, low=0, high=256, dtype=torch.uint8)
test_to_tensor = matches(
    "img_to_tensor",
    {"self": PIXELS},
    lambda a: (a.self.double() / 255, torch.float32),
    ("self must be", {"self": PIXELS.float()}),
)
NORMALIZE = {"self": PIXELS / 255, "mean": [0.1, 0.2, 0.3], "variance": [0.5, 0.25, 2.0]}
NO_MEAN = ("mean and variance must have 3", {"mean": None})


def normalized(a):
    return (a.self - torch.tensor(a.mean)[:, None, None]) / torch.tensor(a.variance)[:, None, None]


test_normalize = matches(
    "image_normalize",
    NORMALIZE,
    lambda a: (normalized(a), [torch.float32, torch.float16][a.dtype]),
    NO_MEAN,
    {"dtype": 1},
)
test_normalize_in_place = matches("image_normalize_", NORMALIZE, lambda a: a.self.copy_(normalized(a)), NO_MEAN)


def cropped(a):
    crops = []
    for (top, left, bottom, right), index in zip(torch.tensor(a.boxes).view(-1, 4), a.box_index, strict=True):
        grid = torch.stack(
            torch.meshgrid(torch.linspace(left, right, 4), torch.linspace(top, bottom, 3), indexing="xy"), 2
        )
        crop = F.grid_sample(a.self[index][None], grid[None].double() * 2 - 1, a.method, align_corners=True)
        crops.append(crop.where(((grid >= 0) & (grid <= 1)).all(2), 7))
    return torch.cat(crops)


test_crop_and_resize = matches(
    "crop_and_resize",
    {"self": PIXELS / 255, "boxes": [0.1, 0.2, 0.8, 1.0, 1.2, -0.2, 0.3, 0.7], "box_index": [1, 0], "crop_size": [3, 4]}
    | {"extrapolation_value": 7.0},
    cropped,
    ("box_index must hold values", {"box_index": [2, 0]}),
    {"method": "nearest"},
)

RAMP = torch.stack(
    torch.broadcast_tensors(torch.arange(24) * 8, torch.arange(16)[:, None] * 9, torch.tensor(90))
).byte()
TURBOJPEG = ctypes.util.find_library("turbojpeg")
needs_turbojpeg = pytest.mark.skipif(not (TURBOJPEG or os.environ.get("CI")), reason="libturbojpeg0 is not installed")


def jpeg(image):
    library, file, size = ctypes.CDLL(TURBOJPEG), ctypes.c_void_p(), ctypes.c_ulong()
    library.tjInitCompress.restype = ctypes.c_void_p
    pixels, encoder = image.permute(1, 2, 0).contiguous(), ctypes.c_void_p(library.tjInitCompress())
    arguments = ctypes.c_void_p(pixels.data_ptr()), 24, 0, 16, 0, ctypes.byref(file), ctypes.byref(size), 0, 100, 0
    assert library.tjCompress2(encoder, *arguments) == 0
    return torch.tensor(list(ctypes.string_at(file, size.value)), dtype=torch.uint8)


if TURBOJPEG:
    test_jpeg_errors = rejections(
        "decode_jpeg",
        {"self": jpeg(RAMP), "image_shape": [16, 24, 3]},
        ("image_shape must begin with 16, 24", {"image_shape": [24, 16, 3]}),
        ("not a whole JPEG file", {"self": jpeg(RAMP)[:-20]}),
        ("Not a JPEG file", {"self": RAMP.flatten()}),
    )


@needs_turbojpeg
def test_a_jpeg_file_gives_its_pixels():
    torch.testing.assert_close(call("decode_jpeg", jpeg(RAMP), [16, 24, 3]), RAMP, atol=3, rtol=0)
    grey = (RAMP * torch.tensor([0.299, 0.587, 0.114])[:, None, None]).sum(0, True).round().byte()
    torch.testing.assert_close(call("decode_jpeg", jpeg(RAMP), [16, 24, 3], 1), grey, atol=2, rtol=0)
    torch.testing.assert_close(
        call("decode_jpeg", jpeg(RAMP)[:-20], [16, 24, 3], 3, True)[:, :8], RAMP[:, :8], atol=3, rtol=0
    )


def box(*values):
    return torch.tensor(values).view(1, 5, 1)


ANCHOR, TRUTH, WEIGHT = box(30.69, 32.6, 45.94, 59.88, -44.53), box(30.44, 18.72, 33.22, 45.56, 8.5), uniform(5)
MISSHAPEN = ("weight must have shape", {"weight": WEIGHT[1:]})
test_encode_errors = rejections(
    "npu_rotated_box_encode", {"self": ANCHOR, "gt_bboxes": TRUTH, "weight": WEIGHT}, MISSHAPEN
)
test_decode_errors = rejections(
    "npu_rotated_box_decode", {"self": ANCHOR, "deltas": TRUTH, "weight": WEIGHT}, MISSHAPEN
)


def test_rotated_boxes_give_upstreams_figures_and_decode_again():
    deltas = call("npu_rotated_box_encode", ANCHOR, TRUTH, WEIGHT)
    torch.testing.assert_close(
        deltas / WEIGHT[:, None], box(-0.4253, -0.5166, -1.7021, -0.0162, 1.1328), atol=2e-3, rtol=0
    )
    torch.testing.assert_close(call("npu_rotated_box_decode", ANCHOR, deltas, WEIGHT), TRUTH, atol=1e-4, rtol=0)


LABELS = int32([1, 0, -1, 0, 1, 1, 0, 0, 1, 0] * 3)
test_sub_sample_errors = rejections(
    "npu_sub_sample",
    {"self": LABELS, "per_images": 8, "positive_fraction": 0.25},
    ("between 0 and 1", {"positive_fraction": 2.0}),
)


@pytest.mark.parametrize(
    ("count", "fraction", "positive", "negative"), [(8, 0.25, 2, 6), (20, 0.9, 12, 8), (99, 0.5, 12, 15)]
)
def test_sub_sampling_keeps_that_many_labels(count, fraction, positive, negative):
    kept = call("npu_sub_sample", LABELS, count, fraction)
    assert ((kept == LABELS) | (kept == -1)).all() and [(kept == 1).sum(), (kept == 0).sum()] == [positive, negative]


CIOU = {"self": uniform(4, 3), "gtboxes": uniform(4, 3), "trans": True, "is_cross": False, "atan_sub_flag": True}
test_ciou_errors = rejections("_npu_ciou", CIOU, ("gtboxes must have shape", {"gtboxes": uniform(4, 2)}))


def test_ciou_gives_the_angle_between_the_diagonals():
    boxes, truths = CIOU["self"], CIOU["gtboxes"]
    torch.testing.assert_close(call("_npu_ciou", **CIOU)[1][0], truths[2].atan2(truths[3]) - boxes[2].atan2(boxes[3]))
