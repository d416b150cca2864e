"""The platformer's characters, things and interface."""

import math

from canvas import BERRY, CREAM, GOLD, INK, RED, STONE, WOOD, Canvas, rgb
from font import GLYPHS

COLORS = {
    "k": INK,
    "w": CREAM[2],
    "s": CREAM[1],
    "d": CREAM[0],
    "p": rgb("ffb0a0"),
    "B": WOOD[0],
    "b": WOOD[1],
    "c": WOOD[2],
    "R": RED[0],
    "r": RED[1],
    "o": RED[2],
}
MUG = """
    ....wwwwwwwwww.
    ...wBBBbbbbccbw
    ...sswwwwwwwwww
    .wwdsswwwwwwwww
    w..dswwwwwwwwww
    w..dswwwwwwwwww
    s..dswwwwwwwwww
    s..dswwwwwwwwww
    .sddsswwwwwwwww
    ...RRrrrrrrooor
    ...RRrrrrrrrrrr
    ....ddsssssssw."""
FACES = {
    "happy": "........ ..k...k. ..k...k. .p..k..p ........",
    "blink": "........ ........ .kk...kk .p..k..p ........",
    "eager": "..k...k. ..k...k. .p.....p ...kk... ...kr...",
    "hurt": ".k.....k ..k...k. .k.....k ...kkk.. ........",
}


def hero_frame(phase, face="happy", lift=0, feet=((-3, 0), (2, 0))):
    """The mug, `lift` pixels up, with each foot this far forward and up."""
    frame = Canvas(24, 24)
    for (forward, up), boot in zip(feet, ("BB. RRR", "bb. rro")):
        frame.box(11 + forward, 19 - lift, 2, max(0, 2 + lift - up), WOOD[0])
        frame.stamp(Canvas.from_text(boot, COLORS), 11 + forward, 21 - up)
    body = Canvas.from_text(MUG, COLORS).stamp(Canvas.from_text(FACES[face], COLORS), 6, 4)
    frame = frame.stamp(body, 3, 8 - lift).outlined()
    for left, shift, length in [(9, 0, 4), (14, 0.6, 5)]:
        for rise in range(length):
            x = left + round(0.8 * math.sin(rise * 1.3 - phase * math.tau + shift))
            frame[x, 5 - lift - rise] = (255, 255, 255, 230 - 35 * rise)
    return frame


def hero():
    idle = [hero_frame(n / 4, lift=n // 2) for n in range(4)] + [hero_frame(0, "blink")]
    stride = [(3, 0), (0, 0), (-3, 0), (-5, 2), (-1, 2), (3, 2)]
    run = [hero_frame(n / 6, lift=(1, 0, 2)[n % 3], feet=(stride[n - 3], stride[n])) for n in range(6)]
    jump = hero_frame(0, "eager", 2, ((-4, 0), (2, 2)))
    fall = hero_frame(0.5, "eager", 1, ((-4, 1), (4, 0)))
    return Canvas.sheet([*idle, *run, jump, fall, hero_frame(0, "hurt", 1, ((-5, 1), (4, 1)))], 7)


def slime_frame(half_width, height, eyes="ww..ww wk..wk wk..wk"):
    dome = Canvas(24, 15).ball(12, 15 - height * 0.3, half_width, height * 0.7, BERRY[:3])
    top = round(15 - height)
    dome.stamp(Canvas.from_text(".ww w..", {"w": BERRY[3]}), round(12 - half_width * 0.6), top + 2)
    dome.stamp(Canvas.from_text(eyes, COLORS), 11, min(13, top + round(height * 0.4)))
    return Canvas(24, 16).stamp(dome).outlined()


def slime():
    walk = [slime_frame(*size) for size in [(7.5, 12), (8, 11), (9, 10), (8, 11), (7, 13)]]
    return Canvas.sheet([*walk, slime_frame(10.5, 5, "kk..kk")])


def coin_frame(half_width):
    """A coin that is stamped with a coffee bean's crease."""
    frame = Canvas(16, 16).ball(8.5, 8, half_width + 0.4, 6, GOLD[:2]).ball(7.8, 8, half_width, 6, GOLD[1:])
    if half_width > 2:
        frame.ball(8, 8, half_width - 1.8, 4, [GOLD[1], GOLD[1], GOLD[2]])
        frame.stamp(Canvas.from_text(".# .# .# #. #. #.", {"#": GOLD[0]}), 7, 5)
    return frame.outlined(WOOD[0])


def burst(colors, count, size):
    """Blobs that fly apart and shrink."""
    frames = [Canvas(24, 24) for _ in range(5)]
    for step, frame in enumerate(frames):
        reach, radius = 3 + 7 * (step / 4) ** 0.7, max(0.75, size * (1 - step / 5))
        for angle in (math.tau * n / count for n in range(count)):
            frame.ball(12 + reach * math.sin(angle), 12 - reach * math.cos(angle), radius, radius, colors)
    return frames


def flag_frame(phase):
    frame = Canvas(32, 48).box(7, 5, 1, 40, CREAM[2]).box(8, 5, 1, 40, CREAM[0]).ball(8, 4, 2.6, 2.6, GOLD)
    cup = Canvas.from_text("wwwwww.. wwwwwwww wwwwww.w wwwwwwww .wwww...", COLORS)
    for x in range(19):
        wave = x * 0.4 - phase * math.tau
        shade = RED[1] if math.cos(wave) < 0.75 else RED[2]
        for y in range(12):
            if x < 15 + abs(y - 5.5) * 0.8:
                frame[9 + x, 8 + y + round(math.sin(wave) * min(1.4, x / 5))] = cup[x - 4, y - 4] or shade
    return frame.ball(8, 48, 6, 5, STONE[:3]).outlined()


def lantern_frame(glow):
    frame = Canvas(24, 32).box(11, 15, 1, 17, WOOD[2]).box(12, 15, 1, 17, WOOD[1]).box(9, 30, 6, 2, STONE[1])
    glass = dict(zip("123", GOLD[1:] if glow else [STONE[0], STONE[0], STONE[1]]))
    lamp = "...bb... ..cccb.. cccbbbbb .B1111B. .B1221B. .B2332B. .B2332B. .B1221B. .cbbbbb. ...BB..."
    halo = Canvas(24, 32).ball(12, 11, glow, glow, [(*GOLD[2][:3], 70)]) if glow else Canvas(24, 32)
    return halo.stamp(frame.stamp(Canvas.from_text(lamp, COLORS | glass), 8, 5).outlined())


def spikes():
    frame = Canvas(16, 16)
    spike = Canvas.from_text(".3.. .3.. .32. .32. 3321 3221 3221 2110", dict(zip("0123", STONE)))
    for left in (1, 6, 11):
        frame.stamp(spike, left, 8)
    return frame.outlined()


def plaque(width, height, shades):
    """A bevelled plate with cut corners."""

    def shader(x, y):
        across, down = min(x, width - 1 - x), min(y, height - 1 - y)
        if across and down and across + down > 2:
            return shades[0] if y >= height - 3 else shades[2] if y == 1 or x == 1 else shades[1]

    return Canvas(width, height, shader).outlined()


def raft():
    frame = plaque(48, 10, WOOD[1:])
    for x in (5, 39):
        frame.box(x, 1, 4, 8, STONE[1]).box(x, 1, 4, 1, STONE[3]).box(x, 7, 4, 2, STONE[0]).box(
            x + 1, 3, 2, 2, STONE[2]
        )
    return frame.box(13, 3, 9, 1, WOOD[1]).box(25, 5, 10, 1, WOOD[1])


def logo(text):
    face, left = Canvas(256, 42), 4
    for number, letter in enumerate(text):
        rows, top = GLYPHS[letter], 4 + round(1.5 * math.sin(number * 1.1))
        cells = {(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "#"}
        dots = {(x * 4 + 3, y * 4 + 3) for x, y in cells}
        dots |= {
            (a * 2 + x * 2 + 3, b * 2 + y * 2 + 3)
            for x, y in cells
            for a, b in cells
            if max(abs(a - x), abs(b - y)) == 1
        }
        for x, y in dots:
            face.ball(left + x, top + y, 3.2, 3.2, [INK])
        left += len(rows[0]) * 4 + 6 if cells else 12
    lit = Canvas(face.width, face.height)
    for depth in (3, 2, 1):
        lit.paint(lambda x, y: face[x, y - depth] and RED[0])

    def shader(x, y):
        band = GOLD[2] if y + (x + y) % 2 * 2 < 23 else GOLD[1]
        return face[x, y] and (band if face[x, y - 1] and face[x - 1, y] else GOLD[3])

    lit = lit.paint(shader).outlined()
    return Canvas(left + 1, lit.height).stamp(lit)


def save(directory):
    pictures = {
        "hero": hero(),
        "slime": slime(),
        "coin": Canvas.sheet([coin_frame(half) for half in (5, 4, 2.6, 1, 2.6, 4)]),
        "effects": Canvas.sheet(burst(GOLD[2:], 8, 1.8) + burst(CREAM[1:], 6, 3.6), 5),
        "flag": Canvas.sheet([flag_frame(n / 6) for n in range(6)]),
        "lantern": Canvas.sheet([lantern_frame(glow) for glow in (0, 9, 10.5)]),
        "spikes": spikes(),
        "raft": raft(),
        "button": plaque(72, 22, RED),
        "logo": logo("BEAN RUN"),
        "you_win": logo("YOU WIN!"),
    }
    for name, picture in pictures.items():
        picture.save(directory / f"{name}.png")
