"""The harness against its targets. `--main-grid` adds the first paper's 8,000 tasks, which take minutes."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from common import show

MAIN_GRID = [
    {"scenario": f"tang_{model}", "n": [1000, 1500, 2000, 2500, 3000], "p": 600, "rho": [0.0, 0.5]}
    for model in "abcd"
]
SMALL = [{"scenario": "tang_c", "n": 100, "p": 20}]
TWO_DIRECTIONS = [{"scenario": "tang_b", "n": 500, "p": 20}]
MEDIUM = [{"scenario": "tang_b", "n": 1000, "p": 600}]


class Study:
    """A config in a folder of its own, run by the command line."""

    def __init__(self, folder, data, replicates, **more):
        folder.mkdir()
        self.config, self.out = folder / "study.yaml", folder / "out"
        self.config.write_text(yaml.safe_dump({"data": data, "replicates": replicates, **more}))

    def start(self, *flags):
        command = [sys.executable, "-m", "sparsegev", "bench", self.config, "--out", self.out, *flags]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def fits(self):
        """The seconds spent in fits."""
        from sparsegev import read_results

        results = read_results(self.out)
        assert (results["status"] == "ok").all()
        return results["time"].sum()


def wall(*studies, flags=("--no-report",)):
    """The seconds until these studies, started together, have all finished."""
    start = time.perf_counter()
    codes = [process.wait() for process in [study.start(*flags) for study in studies]]
    assert not any(codes)
    return time.perf_counter() - start


def overhead(folder, tasks=1000):
    """All but the fit, start-up aside: drawing, held-out samples, metrics, saving and the table."""
    for name, data, more in (
        ("every metric", SMALL, {}),
        ("every metric, two directions", TWO_DIRECTIONS, {}),
        ("size alone", SMALL, {"metrics": ["size"], "test_samples": 0}),
    ):
        seconds = []
        for replicates in (1, 1 + tasks):
            study = Study(folder / f"{name} {replicates}", data, replicates, **more)
            seconds.append(wall(study) - study.fits())
        yield {
            "Measure": f"Overhead a task, {name}",
            "Result": f"{1000 * (seconds[1] - seconds[0]) / tasks:.2f} ms",
            "Target": "under 5 ms",
        }


def two_jobs(folder, replicates=800):
    one = wall(Study(folder / "one", MEDIUM, replicates))
    two = wall(Study(folder / "two", MEDIUM, replicates), flags=("--no-report", "--jobs", "2"))
    apart = wall(*(Study(folder / f"half {k}", MEDIUM, replicates // 2, seed=k) for k in (1, 2)))
    target = f"1.7x, or the {one / apart:.2f}x of two separate processes"
    yield {"Measure": "Two jobs against one", "Result": f"{one / two:.2f}x", "Target": target}


def resuming(folder):
    study = Study(folder / "resume", SMALL, 10_000, test_samples=0, solvers=[{"sparsity": 3, "shrinkage": 0}])
    wall(study, flags=("--no-report", "--jobs", "2"))
    yield {
        "Measure": "Resuming 10,000 finished tasks",
        "Result": f"{wall(study):.2f} s",
        "Target": "under 5 s",
    }


def main_grid(folder):
    study = Study(folder / "main", MAIN_GRID, 200)
    seconds = wall(study, flags=("--jobs", "2"))
    result = f"{seconds:.0f} s ({study.fits() / 2:.0f} s in fits)"
    yield {
        "Measure": "The main grid on two cores, with its report",
        "Result": result,
        "Target": "under 600 s",
    }


if __name__ == "__main__":
    measures = [overhead, two_jobs, resuming]
    if "--main-grid" in sys.argv:
        measures.append(main_grid)
    with TemporaryDirectory() as name:
        show("Studies", [row for measure in measures for row in measure(Path(name))])
