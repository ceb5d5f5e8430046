"""Drives the `linnet` command."""

import argparse
import json
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from tools.benchmark import models
from tools.benchmark.cases import Case, Exam, load
from tools.benchmark.grade import FP16_TOLERANCE, FP32_TOLERANCE, Grade, grade
from tools.benchmark.models import Array, ToolError, call
from tools.benchmark.places import ROOT


@dataclass(frozen=True)
class Linnet:
    converter: Path
    runner: tuple[str, ...]  # The words that start `run` and `bench`, perhaps under an emulator.
    target: str
    threads: int
    fp16: bool = False
    tolerance: float = FP32_TOLERANCE
    gpu_precision: str = "model"

    def convert(self, exam: Exam, case: Case, fixed: bool, folder: Path) -> Path:
        """Converts for a case. Open dimensions stay open unless `fixed`, if the case allows."""
        flags = []
        for port, shape in zip(exam.signature.inputs, case.shapes, strict=True):
            fits = all(d in (-1, wanted) for d, wanted in zip(port.shape, shape, strict=True))
            if shape != port.shape and (fixed or not fits):
                name = f"{port.name}=" if len(case.shapes) > 1 else ""
                flags += ["--shape", name + "x".join(map(str, shape))]
        path = folder / (f"{case.folder.name.split('-')[0]}.lnt" if flags else "model.lnt")
        if not path.exists():
            flags += ["--precision", "fp16"] if self.fp16 else []
            call([self.converter, "convert", exam.model.path, "-o", path, *flags])
        return path

    def command(self, verb: str, model: Path, *flags: object) -> list[str]:
        options = [*flags, "--target", self.target, "--threads", self.threads]
        options += ["--gpu-precision", self.gpu_precision]
        return [*self.runner, verb, str(model), *map(str, options)]

    def run(self, model: Path, exam: Exam, case: Case) -> list[Array]:
        folder = model.parent / case.folder.name
        flags = ["--frames"] if exam.recipe.frames else []
        for output, fed in exam.recipe.feed.items():
            flags += ["--feed", f"{output}={fed}"]
        call(self.command("run", model, *case.input_files(), "-o", folder, *flags))
        return load(folder)

    def check(self, exam: Exam, fixed: bool, folder: Path) -> Grade:
        """Converts, runs and grades. The models and outputs are left in `folder`."""
        outputs = [self.run(self.convert(exam, c, fixed, folder), exam, c) for c in exam.cases]
        return grade(exam, outputs, self.tolerance)

    def checked_model(self, exam: Exam, folder: Path) -> Path:
        """The model to time. Raises ToolError unless it agrees with the oracle."""
        result = self.check(exam.timed_part(), True, folder)
        if not result.passed:
            raise ToolError(f"wrong outputs: {result}")
        return self.convert(exam, exam.cases[0], True, folder)

    def bench(self, model: Path, *flags: object) -> dict[str, float]:
        figures = json.loads(call(self.command("bench", model, "--json", *flags)))
        return {key: figures[key] for key in ("median_ms", "startup_ms", "private_kib")}


def built(configuration: str) -> Path:
    """Not through bazel-bin, which follows whichever configuration was built last."""
    host = "k8" if platform.machine() == "x86_64" else platform.machine()
    return ROOT / f"bazel-out/{host}-{configuration}/bin/tools/linnet"


def existing(path: Path) -> Path:
    if not path.is_file():
        sys.exit(f"{path} is missing: build //tools:linnet first")
    return path.resolve()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models.add_arguments(parser)
    parser.add_argument("--linnet", type=Path, default=built("opt"), help="the host's build")
    parser.add_argument("--fp16", action="store_true", help="compute float models in fp16")
    parser.add_argument(
        "--gpu-precision", choices=["model", "fp32", "fp16-storage", "fp16"], default="model"
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        help=f"share of a float output's scale ({FP32_TOLERANCE}, or {FP16_TOLERANCE} in fp16)",
    )


def from_arguments(
    options: argparse.Namespace, target: str, threads: int, runner: tuple[str, ...] = ()
) -> Linnet:
    binary = existing(options.linnet)
    halves = options.fp16 or options.gpu_precision.startswith("fp16")
    tolerance = options.tolerance or (FP16_TOLERANCE if halves else FP32_TOLERANCE)
    runner = runner or (str(binary),)
    return Linnet(binary, runner, target, threads, options.fp16, tolerance, options.gpu_precision)
