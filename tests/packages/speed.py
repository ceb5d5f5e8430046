"""Times pictures beside OpenCV. It needs the wheel and opencv-python."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from typing import Any

import cv2
import linnet
import numpy as np

RELU = "/usr/share/libonnx-testdata/data/node/test_relu/model.onnx"
SIDE = (224, 224)
CENTRE = slice(420, 1500)
OPTIONS: dict[str, Any] = {"mean": 127.5, "deviation": 127.5}


def relu_session(shape: str) -> linnet.Session:
    with tempfile.TemporaryDirectory() as folder:
        convert = ["convert", RELU, "-o", f"{folder}/relu.lnt", "--shape", shape]
        subprocess.run([sys.executable, "-m", "linnet", *convert], check=True, capture_output=True)
        return linnet.Model(f"{folder}/relu.lnt").create_session(threads=1)


def report(name: str, work: Callable[[], object]) -> None:
    print(f"{name:44}{min(timeit.repeat(work, number=1, repeat=200)) * 1e6:8.1f} us")


def time_pictures() -> None:
    cv2.setNumThreads(1)
    tensor = relu_session("224x224x3").inputs[0]
    random = np.random.default_rng(0)
    nv21 = random.integers(0, 256, (1620, 1920), np.uint8)
    rgba = random.integers(0, 256, (1080, 1920, 4), np.uint8)
    y, vu = nv21[:1080], nv21[1080:].reshape(540, 960, 2)
    planes = (y, vu[..., 1], vu[..., 0])

    def normalize(rgb: Any) -> Any:
        return cv2.addWeighted(rgb, 1 / 127.5, rgb, 0, -1, dtype=cv2.CV_32F)

    def convert_first() -> Any:
        rgb = cv2.cvtColor(nv21, cv2.COLOR_YUV2RGB_NV21)
        return normalize(cv2.resize(rgb[:, CENTRE], SIDE))

    def resize_first() -> Any:
        small = cv2.resize(y[:, CENTRE], SIDE), cv2.resize(vu[:, 210:750], (112, 112))
        return normalize(cv2.cvtColorTwoPlane(*small, cv2.COLOR_YUV2RGB_NV21))

    def from_rgba() -> Any:
        return normalize(cv2.cvtColor(cv2.resize(rgba[:, CENTRE], SIDE), cv2.COLOR_RGBA2RGB))

    tensor.set_image(rgba, **OPTIONS)
    np.testing.assert_allclose(tensor.read(), from_rgba(), atol=3 / 127.5)
    report("NV21: Linnet", lambda: tensor.set_image(planes, "yuv420-limited", **OPTIONS))
    report("NV21: OpenCV, converting and then resizing", convert_first)
    report("NV21: OpenCV, resizing each plane first", resize_first)
    report("RGBA: Linnet", lambda: tensor.set_image(rgba, **OPTIONS))
    report("RGBA: OpenCV", from_rgba)


if __name__ == "__main__":
    time_pictures()
