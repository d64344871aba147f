"""Fuzz parsers under caps on time and memory (Linux).

python -m tests.fuzz [TARGET ...] [--seconds 20] [--seed 0] [--out build/fuzz]

The inputs are tried in a worker, which is started again whenever one kills it.
"""

import argparse
import faulthandler
import logging
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.fuzz.contract import SECONDS, inputs, reader
from tests.fuzz.targets import TARGETS

MEMORY = 400 << 20  # bytes that one input may add to the peak
ADDRESSES = 3 << 30  # bytes that may be asked for, so that the machine survives the worst


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def work(name, folder, seed, options, tally):
    """`tally` counts inputs, those accepted, and milliseconds."""
    target, known = TARGETS[name], set()
    os.environ["HAPTICD_HOME"] = str(folder / "home")
    logging.disable()
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # which then kills, even in compiled code
    with reader(target, folder) as attempt:
        for data in target.seeds():  # which also loads and compiles
            assert not (refusal := attempt(data)), f"a seed is refused: {refusal}"
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + ADDRESSES,) * 2)
        source, refusal, ceiling = inputs(target, seed), None, peak() + MEMORY
        while tally[2] < 1000 * options.seconds:
            began, data = time.process_time(), source.send(refusal)
            tally[0] += 1
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            try:
                refusal = attempt(data)
                tally[1] += not refusal
            except Exception as error:
                last, refusal = traceback.extract_tb(error.__traceback__)[-1], None
                if (kind := (last.filename, last.lineno, str(error)[:15])) not in known:
                    known.add(kind)
                    keep(name, folder, options.out, traceback.format_exc(-4, False)[:1500])
            signal.setitimer(signal.ITIMER_PROF, 0)
            tally[2] += 1000 * (time.process_time() - began)
            if peak() > ceiling:
                return keep(name, folder, options.out, f"The peak rose to {peak() >> 20} MiB.")
    return None


def keep(name, folder, out, why):
    (place := out / name).mkdir(parents=True, exist_ok=True)
    kept = place / f"{len(list(place.iterdir()))}-{TARGETS[name].file}"
    shutil.copyfile(folder / TARGETS[name].file, kept)
    print(f"\nFault: {kept}\n{why}", flush=True)


def campaign(name, options):
    """Returns the number of faults."""
    context = multiprocessing.get_context("fork")
    tally, start = context.Array("d", 3, lock=False), 0
    before = len(list(options.out.glob(f"{name}/*")))
    with tempfile.TemporaryDirectory() as temporary:
        while tally[2] < 1000 * options.seconds:
            tried, folder, start = tally[0], Path(temporary), start + 1
            seed = f"{options.seed} {start}"
            worker = context.Process(target=work, args=(name, folder, seed, options, tally))
            worker.start()
            worker.join()
            if worker.exitcode:
                slow = worker.exitcode == -signal.SIGPROF
                keep(name, folder, options.out, "Too slow." if slow else "The worker died.")
                tally[2] += 1000
            if tally[0] == tried:
                break
    faults = len(list(options.out.glob(f"{name}/*"))) - before
    print(
        f"{name:12}{tally[0]:9,.0f} inputs {tally[1]:8,.0f} accepted {faults:3} faults", flush=True
    )
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=20, help="of processor time, for each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="for faulty inputs")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    sys.exit(any([campaign(name, options) for name in options.targets or TARGETS]))  # noqa: C419
