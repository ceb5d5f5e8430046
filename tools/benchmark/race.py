"""Times Linnet beside its peers on this machine, after checking its outputs.

The runtimes take turns, each in a new process, and each figure is the best of the rounds. With no
MODEL it runs the suite.
"""

import argparse
import functools
import json
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path

from tools.benchmark import contest, linnet
from tools.benchmark.cases import Exam
from tools.benchmark.models import call
from tools.benchmark.peer_models import READERS, peer_model
from tools.benchmark.peers import GPU_PEERS, PEERS, Job
from tools.benchmark.places import CACHE, ROOT, fingerprint, publish
from tools.benchmark.results import LINNET, Figures, Results, Row

Turn = Callable[[int, int], Figures]  # From the numbers of warm-up and timed runs.
TURN_MS = 120
FEWEST_RUNS, MOST_RUNS = 5, 500


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    note = " (with AMX, which only OpenVINO is kept from)" if "amx_tile" in info else ""
    return (name[1] if name else platform.machine()) + note


def measured_limits() -> str:
    names = ["tools/benchmark/limit", "tools/cli/multiply_limit", "runtime/base/cpu_features"]
    sources = [ROOT / f"{name}.cc" for name in names]
    program = CACHE / f"limit-{fingerprint(*(source.read_bytes() for source in sources))}"
    if not program.exists():
        with publish(program) as draft:
            call(["clang++-22", "-std=c++20", "-O1", "-I", ROOT, *sources, "-o", draft])
    return call([program])


def linnet_turn(options: argparse.Namespace, exam: Exam, scratch: Path) -> Turn:
    subject = linnet.from_arguments(options, options.target, options.threads)
    model = subject.checked_model(exam, scratch)
    cache = [] if options.no_caches else ["--cache", scratch / "cache"]

    def turn(warmup: int, runs: int) -> Figures:
        return subject.bench(model, "--warmup", warmup, "--runs", runs, *cache)

    if cache:
        (scratch / "cache").mkdir()
        turn(0, 1)
    return turn


def peer_turn(options: argparse.Namespace, exam: Exam, peer: str) -> Turn | None:
    model = peer_model(peer, exam)
    if model is None:
        return None
    gpu = options.target == "gpu"
    job = functools.partial(
        Job, peer, str(model.path), str(model.inputs), options.threads, options.fp16, gpu=gpu
    )

    def run(job: Job) -> Figures:
        printed = call([sys.executable, "-P", *contest.job_arguments(job)])
        return dict(json.loads(printed.rpartition("\nfigures ")[2].splitlines()[0]))

    cache = ""
    if READERS[peer].has_cache and not options.no_caches and not gpu:
        folder = model.home / f"cache-{fingerprint(processor(), options.threads, options.fp16)}"
        if not folder.exists():
            with publish(folder) as draft:
                draft.mkdir()
                run(job(cache=str(draft)))
        cache = str(folder)
    return lambda warmup, runs: run(job(cache=cache, warmup=warmup, runs=runs))


def race(options: argparse.Namespace, exam: Exam, row: Row, scratch: Path) -> None:
    row.limit_gmacs = options.threads * float(options.limits.split(",")[row.integer])
    turns: dict[str, Turn] = {}
    if not options.peers_only:
        turns[LINNET] = linnet_turn(options, exam, scratch)
    for peer in options.peers:
        with row.noting_failure(peer):
            if turn := peer_turn(options, exam, peer):
                turns[peer] = turn

    # One trial sets the number of runs, which is then the same for all.
    runs = 0
    for runtime in list(turns) * options.rounds:
        if runtime not in row.failures:
            with row.noting_failure(runtime):
                if not runs:
                    fitting = round(TURN_MS / max(turns[runtime](1, 3)["median_ms"], 1e-3))
                    runs = min(max(fitting, FEWEST_RUNS), MOST_RUNS)
                row.record(runtime, turns[runtime](1 + runs // 5, runs))


def main() -> None:
    parser = argparse.ArgumentParser(prog="race", description=__doc__)
    contest.add_arguments(parser)
    parser.add_argument("--target", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--peers", type=contest.peer_list, default=list(PEERS), help="such as litert,ort or none"
    )
    parser.add_argument("--no-caches", action="store_true", help="no weight caches on any side")
    parser.add_argument(
        "--limits", metavar="FP32,INT8", help="one core's GMAC/s (default: measure them)"
    )
    options = parser.parse_args()
    if options.target == "gpu":
        options.limits = "inf,inf"  # Launches bound a GPU before its multiplies do.
        options.peers = [peer for peer in options.peers if peer in GPU_PEERS]
        title = "The GPU, with the input and output copies"
        contest.hold(options, Results(title, options.peers), functools.partial(race, options))
    options.limits = options.limits or measured_limits().strip()
    if not re.fullmatch(r"[1-9][\d.]*,[1-9][\d.]*", options.limits):
        parser.error("--limits takes two numbers, such as 131,527")
    title = (
        f"{processor()}, {options.threads} thread{'s' * (options.threads > 1)},"
        f" {'fp16, ' * options.fp16}{'no' if options.no_caches else 'warm'} weight caches;"
        f" {options.limits.replace(',', ' and ')} GMAC/s a core in fp32 and int8"
    )
    contest.hold(options, Results(title, options.peers), functools.partial(race, options))


if __name__ == "__main__":
    main()
