"""Times models through the command, C++, C, Java and Python, which must give the same bits.

It builds all five, and they take turns. With no MODEL it runs the suite.
"""

# Each API has a program in timers/ that takes MODEL.lnt FOLDER THREADS. Its frame copies the app's
# arrays in, runs, and copies the outputs out. The inputs are the bytes of FOLDER/N.in, and the
# first frame's outputs go to FOLDER/N.out. Then it answers each line "COPIES BATCHES FRAMES" with
# the seconds of a frame in the fastest of those batches. If COPIES is 0, a frame only runs.

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from tools.benchmark import contest, linnet, models
from tools.benchmark.cases import exam_for, load, numbered, save
from tools.benchmark.models import ToolError, call
from tools.benchmark.places import ROOT
from tools.benchmark.results import heading, line, mean

Turn = Callable[[int, int], float]  # From the numbers of batches and frames, to seconds.
BATCH_SECONDS, TURN_SECONDS = 1e-4, 0.02
COMMAND, BASELINE = "command", "C++"
BUILT = linnet.built("opt").parents[1]
TIMERS = "tools/benchmark/timers"


def build_timers(scratch: Path) -> dict[str, list[object]]:
    """The words that start each API's timer."""
    wheel = "//tools/packaging:wheel"
    targets = [f"//{TIMERS}:timer", f"//{TIMERS}:java_timer", "//runtime/android:classes"]
    targets += ["//tools:linnet", "//:java/liblinnet.so", wheel]
    subprocess.run([ROOT / "bazelw", "build", "--show_result=0", *targets], cwd=ROOT, check=True)
    packed = call([ROOT / "bazelw", "cquery", "--output=files", wheel], cwd=ROOT).strip()
    with zipfile.ZipFile(ROOT / packed) as archive:
        archive.extractall(scratch)
    java = ["/usr/lib/jvm/default-java/bin/java", f"-Djava.library.path={BUILT}/java"]
    jars = f"{BUILT}/{TIMERS}/java_timer.jar:{BUILT}/runtime/android/classes.jar"
    return {
        BASELINE: [BUILT / TIMERS / "timer", "cpp"],
        "C": [BUILT / TIMERS / "timer", "c"],
        "Java": [*java, "-XX:+UseSerialGC", "-cp", jars, "Timer"],
        "Python": ["env", f"PYTHONPATH={scratch}", sys.executable, ROOT / TIMERS / "timer.py"],
    }


def start_timer(words: list[object], copies: bool, stack: contextlib.ExitStack) -> Turn:
    pipe = subprocess.PIPE
    process = subprocess.Popen(list(map(str, words)), bufsize=0, stdin=pipe, stdout=pipe)
    stack.enter_context(process)

    def turn(batches: int, frames: int) -> float:
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(b"%d %d %d\n" % (copies, batches, frames))
        if not (answer := process.stdout.readline()):
            raise ToolError(f"{' '.join(map(str, words))} failed")
        return float(answer)

    turn(1, 1)  # Waits for its first outputs.
    return turn


def measure(
    options: argparse.Namespace, timers: dict[str, list[object]], model: models.Model, folder: Path
) -> dict[str, float]:
    """The least seconds of a frame, by interface."""
    binary = linnet.built("opt")
    subject = linnet.Linnet(binary, (str(binary),), "cpu", options.threads)
    exam = exam_for(model, options.shape)
    path = subject.convert(exam, exam.cases[0], True, folder)
    inputs = list(exam.timed_inputs().values())
    save(folder / "inputs", inputs)
    files = numbered(folder / "inputs")
    call(subject.command("run", path, *files, "-o", folder / "outputs"))
    expected = [output.tobytes() for output in load(folder / "outputs")]

    def command_turn(batches: int, frames: int) -> float:
        flags = ["--json", "--warmup", 0, "--runs", batches * frames]
        return 1e-3 * float(
            json.loads(call(subject.command("bench", path, *files, *flags)))["min_ms"]
        )

    turns: dict[str, Turn] = {COMMAND: command_turn}
    with contextlib.ExitStack() as stack:
        for name, words in timers.items():
            (own := folder / name).mkdir()
            for index, array in enumerate(inputs):
                array.tofile(own / f"{index}.in")
            arguments = [*words, path, own, options.threads]
            turns[name] = start_timer(arguments, not options.no_copies, stack)
            if [(own / f"{i}.out").read_bytes() for i in range(len(expected))] != expected:
                raise ToolError(f"the outputs through {name} are not the command's")

        seconds = turns[BASELINE](2, 1)
        frames = max(round(BATCH_SECONDS / seconds), 1)
        batches = max(round(TURN_SECONDS / (frames * seconds)), 2)
        rounds = [[turn(batches, frames) for turn in turns.values()] for _ in range(options.rounds)]
    return dict(zip(turns, map(min, zip(*rounds, strict=True)), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="interfaces", description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--all", action="store_true", help="add every model of the corpus")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--no-copies", action="store_true", help="time only the call that runs")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    chosen = contest.chosen_models(options)

    rows = []
    with tempfile.TemporaryDirectory() as site:
        timers = build_timers(Path(site))
        frame = "a run" if options.no_copies else "a run, with its copies except in the command"
        print(f"Milliseconds for {frame}.\n")
        print(heading("model", COMMAND, *timers))
        for model in chosen:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    rows.append(measure(options, timers, model, Path(folder)))
                except ToolError as error:
                    sys.exit(f"{model.label}: {error}")
            print(line(model.name, *(1e3 * seconds for seconds in rows[-1].values())), flush=True)
    shares = [mean([row[name] / row[BASELINE] for row in rows]) for name in rows[0]]
    print(line(f"**time over {BASELINE}'s, geometric mean**", *shares))


if __name__ == "__main__":
    main()
