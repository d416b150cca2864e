"""Records a playthrough of the platformer, by letting autopilot.lua play a copy of it."""

import shutil
import subprocess
from pathlib import Path

HEADER = """\
# Plays the platformer template from its title screen to its ending.
# scripts/templates/generate records it anew, from the routes in scripts/templates/autopilot.lua.
seed 0
rate 60
0 mouse_x 640
0 mouse_y 424
5 click 1
8 click 0
"""


def record(studio, root, output):
    """It changes the project in `root`."""
    scripts, start = root / "Content/Scripts", root.parent / "start.txt"
    shutil.copy(Path(__file__).with_name("autopilot.lua"), scripts)
    hero = (scripts / "hero.lua").read_text().replace("\nreturn hero", "\nreturn input.drive(hero)")
    (scripts / "hero.lua").write_text('local input = require("autopilot")\n' + hero)
    start.write_text(HEADER)
    command = [studio, "run", root, "--headless", "--replay", start, "--ticks", "6000"]
    output.write_text(HEADER + subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
