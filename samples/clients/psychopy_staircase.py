"""A friction JND, with PsychoPy's staircase and hapticd's service.

Start `hapticd serve`, and then: python psychopy_staircase.py [PORT [SECONDS]]
"""

import random
import sys

from psychopy import data

import hapticd

PORT = int(sys.argv[1]) if len(sys.argv) > 1 else 4444
SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 2.0
STANDARD = 0.4


def ask(text, choices):
    """With a window, draw a TextStim here, and wait with psychopy.event.waitKeys."""
    while (answer := input(text).strip()) not in choices:
        pass
    return answer


stairs = data.StairHandler(
    0.2, stepSizes=[4, 2], stepType="db", nUp=1, nDown=3, nReversals=6, minVal=0.004, maxVal=0.4
)
with hapticd.connect(port=PORT, name="PsychoPy") as device:
    for increment in stairs:
        higher = random.choice("12")
        for interval in "12":
            friction = STANDARD + increment * (interval == higher)
            ask(f"Lift the probe, and press Enter for surface {interval}. ", [""])
            felt = device.render(hapticd.Texture(friction_mean=friction), seconds=SECONDS)
            stairs.addOtherData(f"clipped{interval}", felt.clipped)
            stairs.addOtherData(f"missed{interval}", felt.missed)
        stairs.addResponse(
            int(ask("Which was harder to slide over, 1 or 2? ", ["1", "2"]) == higher)
        )

last = stairs.reversalIntensities[-4:]
print(f"\nThreshold: {sum(last) / len(last):.4f} above a friction of {STANDARD}")
