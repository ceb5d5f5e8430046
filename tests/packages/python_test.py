"""Tests the wheel's package, in a folder with the models of tests/bindings/models.h."""

import copy
import gc
import os
import unittest
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import linnet
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def open_session(name: str, **options: Any) -> linnet.Session:
    return linnet.Model(f"{name}.lnt").create_session(**options)


class Models(unittest.TestCase):
    def test_opens_from_a_path_or_bytes(self) -> None:
        path = Path("colours.lnt")
        for model in (linnet.Model(path), linnet.Model(path.read_bytes())):
            model.verify_checksum()
            self.assertEqual(model.labels, ("red", "grün", "blue 🐦"))

    def test_errors_name_the_cause(self) -> None:
        with self.assertRaisesRegex(linnet.LinnetError, "absent.lnt") as raised:
            linnet.Model("absent.lnt")
        self.assertEqual(raised.exception.code, "io_error")
        self.assertRaisesRegex(linnet.LinnetError, "not a .lnt", linnet.Model, b"text" * 50)
        self.assertRaisesRegex(ValueError, "null", linnet.Model, "add.lnt\0more")
        self.assertRaisesRegex(TypeError, "copied", copy.copy, linnet.Model("add.lnt"))
        self.assertRaisesRegex(ValueError, "cpu, gpu", open_session, "add", target="npu")
        self.assertRaisesRegex(ValueError, "range", open_session, "add", threads=2**32 + 1)
        self.assertRaisesRegex(linnet.LinnetError, "memory", open_session, "add", memory_budget=1)


class Sessions(unittest.TestCase):
    def test_outputs_follow_the_shape_and_outlive_the_session(self) -> None:
        with open_session("add", threads=2, profile=True) as session:
            gc.collect()
            self.assertEqual((session.inputs[0].shape, session.threads), ((-1,), 2))
            (short,) = session.run([1, 2], b=np.arange(4.0)[::2])
            (long,) = session.run(np.ones(1000), np.ones(1000))
            self.assertEqual([step.op for step in session.steps()], ["Elementwise"])
            self.assertEqual(session.run([], [])[0].shape, (0,))
        assert_array_equal(short, np.array([1, 4], np.float32), strict=True)
        assert_array_equal(long, np.full(1000, 2))
        session.close()
        session.cancel()
        self.assertRaisesRegex(ValueError, "closed", session.run)
        self.assertRaisesRegex(ValueError, "closed", session.outputs[0].read)

    def test_tells_of_a_fallback_in_a_later_run(self) -> None:
        # With open shapes, programs are built in the first run, and this flag fails them.
        os.environ |= {"POCL_EXTRA_BUILD_FLAGS": "-no-such-flag", "POCL_CACHE_DIR": "pocl"}
        os.environ["OCL_ICD_VENDORS"] = "pocl.icd"
        session = open_session("add", target="gpu")
        self.assertEqual((session.target, session.fallback_reason), ("gpu", ""))
        assert_array_equal(session.run([1], [2])[0], [3])
        self.assertEqual(session.target, "cpu")
        self.assertIn("cannot build", session.fallback_reason)

    def test_refuses_wrong_inputs(self) -> None:
        session = open_session("add")
        self.assertRaisesRegex(ValueError, "not known", session.outputs[0].read)
        self.assertRaisesRegex(linnet.LinnetError, "1x2", session.run, [[1, 2]], [1, 2])
        self.assertRaisesRegex(TypeError, "too many", session.run, [1], [1], [1])
        self.assertRaisesRegex(TypeError, "twice", session.run, [1], a=[1])
        self.assertRaisesRegex(KeyError, "'a', 'b'", session.run, c=[1])
        self.assertRaisesRegex(TypeError, "not uint8", session.run, np.ones(1, np.uint8))
        self.assertRaisesRegex(OverflowError, "large", session.inputs[0].resize, [2**32 + 1])
        self.assertRaisesRegex(linnet.LinnetError, "output", session.outputs[0].write, [1])

    def test_keeps_types_and_converts_only_without_loss(self) -> None:
        session = open_session("types")
        arrays = [np.array([1, 200], tensor.dtype) for tensor in session.inputs]
        self.assertEqual([a.dtype.name for a in arrays], [t.name for t in session.inputs])
        for output, array in zip(session.run(*[[1, 200]] * 5), arrays, strict=True):
            assert_array_equal(output, array, strict=True)
        self.assertEqual((session.inputs[0].scale, session.inputs[0].zero_point), (0.5, 3))
        self.assertRaisesRegex(ValueError, "does not fit", session.run, [1, 256])
        self.assertRaisesRegex(TypeError, "not float64", session.run, [1.5, 2])
        self.assertRaisesRegex(linnet.LinnetError, "takes the shape 2", session.run, [1])

    def test_state_signatures_and_feeding(self) -> None:
        counter = open_session("counter")
        self.assertEqual([counter.run([2])[0][0] for _ in range(2)], [102, 104])
        counter.reset_state()
        self.assertEqual(counter.run()[0][0], 102)
        self.assertEqual(open_session("counter", signature="negate").run([2])[0][0], -2)
        adder = open_session("add")
        adder.input("a").write([0])
        adder.feed("sum", "a")
        self.assertEqual([adder.run(b=[3])[0][0] for _ in range(3)], [3, 6, 9])

    def test_binds_arrays_and_keeps_them_alive(self) -> None:
        session = open_session("add")
        result = np.zeros(100_000, np.float32)
        for tensor in session.inputs:
            tensor.resize(result.shape)
            tensor.bind(np.full_like(result, 2))
        session.outputs[0].bind(result)
        gc.collect()
        session.run_in_place()
        assert_array_equal(result, np.full_like(result, 4))
        self.assertRaisesRegex(TypeError, "contiguous", session.inputs[0].bind, result[::2])

    def test_threads_take_turns_and_can_cancel(self) -> None:
        adder, looper = open_session("add"), open_session("loop")
        with ThreadPoolExecutor(4) as pool:
            sums = pool.map(lambda n: adder.run(np.ones(n), np.ones(n))[0].sum(), range(200))
            self.assertEqual(list(sums), list(range(0, 400, 2)))
            run = pool.submit(looper.run, 900_000, np.ones(100_000))
            while not wait([run], 0.005).done:
                looper.cancel()
        self.assertEqual(getattr(run.exception(), "code", None), "cancelled")


class Pictures(unittest.TestCase):
    def setUp(self) -> None:
        self.session = open_session("colours")
        self.input = self.session.inputs[0]

    def test_takes_any_view_of_an_array(self) -> None:
        pixels = np.random.default_rng(1).integers(0, 256, (16, 16, 4), np.uint8)
        views = [pixels[:8, :8], pixels[::2, ::2, :3], pixels[7::-1, :8, 2::-1]]
        for view in [*views, pixels[:8, :8].swapaxes(0, 1), pixels[:8, :8, 1]]:
            self.input.set_image(view)
            expected = np.broadcast_to(np.atleast_3d(view)[..., :3], (8, 8, 3))
            assert_allclose(self.input.read()[0] * 255, expected, atol=1e-3)

    def test_passes_every_option(self) -> None:
        pixels = np.random.default_rng(2).integers(0, 256, (6, 12, 3), np.uint8)
        matrix = self.input.set_image(
            pixels,
            "bgr",
            region=(2, 1, 8, 4),
            rotation=90,
            mirror=True,
            fit="letterbox",
            fill=(10, 20, 30),
            mean=(1, 2, 3),
            deviation=2,
        )
        expected = np.full((8, 8, 3), (10, 20, 30))
        expected[:, 2:6] = pixels[1:5, 2:10, ::-1].swapaxes(0, 1)
        assert_array_equal(self.input.read()[0], (expected - (1, 2, 3)) / 2)
        assert_array_equal(matrix @ (2, 0, 1), (2, 1))

    def test_takes_interleaved_chroma(self) -> None:
        y, vu = np.full((6, 6), 76, np.uint8), np.full((3, 3, 2), (255, 85), np.uint8)
        self.input.set_image((y, vu[..., 1], vu[..., 0]), "yuv420")
        assert_allclose(self.session.run()[0], [[1, 0, 0]], atol=0.01)
        self.assertRaisesRegex(ValueError, "shape", self.input.set_image, (y, y, y), "yuv420")
        self.assertRaisesRegex(TypeError, "uint8", self.input.set_image, y / 255)
        self.assertRaisesRegex(ValueError, "shape", self.input.set_image, vu)
        self.assertRaisesRegex(linnet.LinnetError, "6x0", self.input.set_image, y[:0])


if __name__ == "__main__":
    unittest.main()
