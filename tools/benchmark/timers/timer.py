"""Usage: timer.py MODEL.lnt FOLDER THREADS. ../interfaces.py says what a timer does."""

import functools
import sys
import timeit

import linnet
import numpy as np


def serve(model: str, folder: str, threads: str) -> None:
    session = linnet.Model(model).create_session(threads=int(threads))
    inputs = [
        np.fromfile(f"{folder}/{index}.in", tensor.dtype).reshape(tensor.shape)
        for index, tensor in enumerate(session.inputs)
    ]
    frame = functools.partial(session.run, *inputs)
    for index, output in enumerate(frame()):
        output.tofile(f"{folder}/{index}.out")
    for turn in sys.stdin:
        copies, batches, frames = map(int, turn.split())
        work = frame if copies else session.run_in_place
        print(min(timeit.repeat(work, repeat=batches, number=frames)) / frames, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
