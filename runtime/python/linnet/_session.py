"""Runs a model."""

from ctypes import byref, c_int32, c_void_p
from typing import Any, Literal, NamedTuple, Self

from numpy.typing import ArrayLike, NDArray

from ._handle import SessionHandle
from ._library import TARGETS, StepRecord, check, library, text
from ._tensor import Tensor

Target = Literal["cpu", "gpu", "reference"]


class Step(NamedTuple):
    """One kernel call of a plan. `seconds` is from the last run, with `profile=True`."""

    node: str
    op: str
    kernel: str
    target: str
    seconds: float


class Session:
    """Comes from Model.create_session. Calls from several threads take turns."""

    def __init__(self, pointer: c_void_p) -> None:
        self._handle = SessionHandle(pointer)
        self.inputs = tuple(
            Tensor(self._handle, library.LinnetSessionInput(pointer, index), is_input=True)
            for index in range(library.LinnetSessionInputCount(pointer))
        )
        self.outputs = tuple(
            Tensor(self._handle, library.LinnetSessionOutput(pointer, index), is_input=False)
            for index in range(library.LinnetSessionOutputCount(pointer))
        )
        self.threads: int = library.LinnetSessionThreads(pointer)

    def input(self, name: str) -> Tensor:
        return _find("input", name, self.inputs)

    def output(self, name: str) -> Tensor:
        return _find("output", name, self.outputs)

    def run(self, /, *arrays: ArrayLike, **named: ArrayLike) -> list[NDArray[Any]]:
        """Sets the inputs that are given, runs, and returns copies of the outputs.

        Unnamed arrays go to the first inputs. Any other input keeps what it holds.
        """
        if len(arrays) > len(self.inputs):
            raise TypeError(f"{len(arrays)} arrays are too many for {len(self.inputs)} inputs")
        with self._handle as pointer:
            for index, array in enumerate(arrays):
                self.inputs[index]._write(array)
            for name, array in named.items():
                tensor = self.input(name)
                if tensor in self.inputs[: len(arrays)]:
                    raise TypeError(f"input {name!r} is given twice")
                tensor._write(array)
            check(library.LinnetSessionRun(pointer))
            return [tensor._view().copy() for tensor in self.outputs]

    def run_in_place(self) -> None:
        """Runs without copying anything out: for bound arrays, or to read only some outputs."""
        with self._handle as pointer:
            check(library.LinnetSessionRun(pointer))

    def prepare(self) -> None:
        """Plans for the inputs' shapes, so that the outputs' shapes are known before a run."""
        with self._handle as pointer:
            check(library.LinnetSessionPrepare(pointer))

    def cancel(self) -> None:
        """Makes another thread's run raise LinnetError soon."""
        self._handle.cancel()

    def feed(self, output: str, input: str) -> None:
        """From now on, each run takes `input` from what `output` held after the run before."""
        source, target = self.output(output), self.input(input)
        with self._handle as pointer:
            check(library.LinnetSessionFeed(pointer, source._pointer, target._pointer))

    def reset_state(self) -> None:
        """Returns the model's variables to their first values, and zeroes the fed inputs."""
        with self._handle as pointer:
            check(library.LinnetSessionResetState(pointer))

    def release_memory(self) -> None:
        """Frees what the next run can make again."""
        with self._handle as pointer:
            library.LinnetSessionReleaseMemory(pointer)

    @property
    def target(self) -> str:
        """Where the session runs. Any run may move it from the GPU to the CPU."""
        with self._handle as pointer:
            return str(TARGETS[library.LinnetSessionTarget(pointer)])

    @property
    def fallback_reason(self) -> str:
        """Why that is not the target that was asked for, or "" if it is."""
        with self._handle as pointer:
            return text(library.LinnetSessionFallbackReason(pointer))

    @property
    def memory_used(self) -> int:
        with self._handle as pointer:
            return int(library.LinnetSessionMemoryUsed(pointer))

    def steps(self) -> list[Step]:
        with self._handle as pointer:
            count = c_int32()
            check(library.LinnetSessionSteps(pointer, None, 0, byref(count)))
            records = (StepRecord * count.value)()
            check(library.LinnetSessionSteps(pointer, records, len(records), byref(count)))
            return [
                Step(text(r.node), text(r.op), text(r.kernel), TARGETS[r.target], r.seconds)
                for r in records
            ]

    def close(self) -> None:
        """Frees the session now, and not when it is collected. A second call does nothing."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _find(role: str, name: str, tensors: tuple[Tensor, ...]) -> Tensor:
    for tensor in tensors:
        if tensor.name == name:
            return tensor
    raise KeyError(f"the model has no {role} {name!r}, only {[tensor.name for tensor in tensors]}")
