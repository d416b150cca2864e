"""The platformer's sound effects and music, synthesised as 8-bit WAV files."""

import math
import random
import wave

RATE = 16_000
NOISE = random.Random(1)

# One word is an eighth note: a pitch, "-" to hold it, or "." for a rest.
MELODY = """
    E5 -  G5 E5 C5 -  D5 E5   C5 -  A4 -  .  A4 C5 D5   F5 -  A5 F5 C5 -  D5 F5   D5 -  -  .  G4 B4 D5 F5
    E5 -  G5 E5 C6 -  B5 G5   A5 -  E5 -  C5 D5 E5 G5   F5 E5 D5 F5 D5 -  B4 D5   C5 -  -  -  .  .  G4 .
"""
CHORDS = ["C3 E4 G4", "A2 C4 E4", "F2 C4 A4", "G2 B3 D4", "C3 E4 G4", "A2 C4 E4", "G2 D4 F4", "C3 E4 G4"]


def hertz(note):
    return 440 * 2 ** (("C D EF G A B".index(note[0]) - 9) / 12 + int(note[1]) - 4)


def reed(phase):
    """The first harmonics of a square wave, which has none high enough to alias."""
    return sum(math.sin(phase * math.tau * n) / n for n in (1, 3, 5))


def triangle(phase):
    return 4 * abs((phase + 0.75) % 1 - 0.5) - 1


def noise(_phase):
    return NOISE.uniform(-1, 1)


def tone(shape, seconds, start, end=None, volume=0.5, decay=1.0):
    """A note that slides from `start` to `end` hertz as it dies away."""
    count, phase, samples = round(seconds * RATE), 0, []
    for n in range(count):
        phase += start * ((end or start) / start) ** (n / count) / RATE
        samples.append(shape(phase) * volume * min(1, n / 40) * (1 - n / count) ** decay)
    return samples


def mixed(parts, loop_seconds=None):
    """Adds up (seconds, samples). What passes the end of a loop goes to its start."""
    length = round(loop_seconds * RATE) if loop_seconds else max(round(at * RATE) + len(samples) for at, samples in parts)
    total = [0] * length
    for at, samples in parts:
        for n, sample in enumerate(samples, round(at * RATE)):
            total[n % length] += sample
    return total


def tune(score, step, volume=0.35, ring=1.6):
    words, parts = score.split(), []
    for n, word in enumerate(words):
        if word not in "-.":
            held = next(k for k, later in enumerate([*words[n + 1 :], "."]) if later != "-")
            parts.append((n * step, tone(reed, (held + ring) * step, hertz(word), volume=volume)))
    return parts


def music():
    step = 0.21
    parts = tune(MELODY, step, 0.3, 1.1) + [(at + step * 1.5, it) for at, it in tune(MELODY, step, 0.07, 1.1)]
    for bar, chord in enumerate(CHORDS):
        root, *upper = map(hertz, chord.split())
        for beat in range(4):
            at = (bar * 8 + beat * 2) * step
            parts.append((at, tone(triangle, step * 1.8, root * (1.5 if beat % 2 else 1), volume=0.35, decay=0.5)))
            parts += [(at + step, tone(triangle, step * 0.8, pitch, volume=0.12)) for pitch in upper]
            drum = tone(noise, 0.09, 1, volume=0.13, decay=3) if beat % 2 else tone(triangle, 0.1, 150, 45, 0.25)
            parts.append((at, drum))
    return mixed(parts, len(CHORDS) * 8 * step)


def save(directory):
    sounds = {
        "jump": tone(reed, 0.16, 260, 700, 0.35),
        "coin": mixed(tune("B5 E6 - -", 0.06)),
        "stomp": mixed([(0, tone(triangle, 0.18, 520, 70, 0.7)), (0, tone(noise, 0.06, 1, volume=0.25))]),
        "hurt": mixed([(0, tone(reed, 0.45, 520, 90, 0.45)), (0, tone(noise, 0.2, 1, volume=0.3, decay=2))]),
        "chime": mixed(tune("G5 C6 E6 - -", 0.07)),
        "fanfare": mixed(tune("C5 E5 G5 C6 - G5 C6 - - - -", 0.1) + tune("C4 . E4 G4 - . E4 - - - -", 0.1, 0.2)),
        "music": music(),
    }
    directory.mkdir(parents=True, exist_ok=True)
    for name, samples in sounds.items():
        gain = 127 / max(1, *map(abs, samples))
        with wave.open(str(directory / f"{name}.wav"), "wb") as file:
            file.setparams((1, 1, RATE, 0, "NONE", ""))
            file.writeframes(bytes(128 + round(sample * gain) for sample in samples))
