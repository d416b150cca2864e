"""The platformer's tile sheets and backdrops, in two times of day."""

import math
import random
from types import SimpleNamespace

from canvas import CREAM, GOLD, INK, RED, STONE, WOOD, Canvas, mix, ramp, rgb

THEMES = {
    "meadow": SimpleNamespace(
        sky=ramp("4f9fe8 62b2f0 7cc6f5 9cd9f7 c2ebf5 e6f7ea"),
        sun=(284, 50, rgb("fffbe0")),
        stars=0,
        clouds=ramp("c4e2f7 e6f4fc ffffff"),
        mountains=ramp("86aede 9cc4ea d3e6f7 f4fbff"),
        hills=ramp("66b4ae 7cc7b0 9adab4"),
        forest=ramp("357f80 41968a 58ad8e"),
        water=ramp("2b62b0 3585d0 5cb8ec e6f7ff"),
        grass=ramp("1f5c4d 3a9448 6cc24a b8e65c"),
        soil=ramp("43283a 5e3640 7d4a44 a4684c"),
    ),
    "dusk": SimpleNamespace(
        sky=ramp("2e2260 4d2f7a 80408c c25a88 f0857a ffbe80"),
        sun=(214, 84, rgb("ffe9b0")),
        stars=46,
        clouds=ramp("f79a86 c2648e 94508f"),
        mountains=ramp("7a4a8f 9c5a94 c47fa6 ffc2b0"),
        hills=ramp("573a7d 684388 85528f"),
        forest=ramp("33295e 3f3170 523c82"),
        water=ramp("2e2866 483a8c 9c5aa4 ffc9a8"),
        grass=ramp("7d2f45 c4553d ee8f3f ffcf66"),
        soil=ramp("3d2438 5c3a4c 7a5060 a87478"),
    ),
}

# Where things are in a sheet of 8 columns. Ground fills the top left 4 by 4.
COLUMNS = 8
FILLS, TOPS = [9, 4, 5, 6], [1, 7]
PLANKS, POST = [12, 13, 14], 15
PLANTS = [20, 21, 22, 23]
ROCK, MUSHROOM, FENCE, SIGN = 28, 29, 30, 31
BUSH, TREE = 36, 32
SOLID = sorted({x + y * COLUMNS for x in range(4) for y in range(4)} | {*FILLS, *TOPS})


def ground_tile(left, right, above, below):
    """The number of the tile that joins ground on these sides."""
    place = {(False, True): 0, (True, True): 1, (True, False): 2, (False, False): 3}
    return place[left, right] + place[above, below] * COLUMNS


def ground(theme, left, right, above, below, seed):
    soil, grass, chance = theme.soil, theme.grass, random.Random(seed)
    tile = Canvas(16, 16, lambda x, y: soil[1])
    for x, y in [(4, 4), (12, 7), (5, 12), (12, 13)]:
        if chance.random() < (0.6 if above and left and right else 0.2):
            x, y = x + chance.randint(-1, 1), y - chance.randint(0, 2)
            rx, ry = chance.choice([(1.2, 1), (2, 1.5), (3, 2)])
            tile.ball(x, y + 1, rx, ry, soil[:1]).ball(
                x, y, rx, ry, [soil[2], soil[2], soil[3]] if rx > 2 else soil[2:3]
            )

    def shader(x, y):
        far = 99
        across = min(far if left else x, far if right else 15 - x)
        down = min(far if above else y, far if below else 15 - y)
        depth = min(across, down, across + down - 2)
        if depth <= 0:
            return INK if depth == 0 else None
        fringe = (5, 6, 7, 7, 6, 5, 5, 6, 6, 5, 4, 5, 7, 8, 7, 5)[x] + (2 if across < 3 else 0)
        if not above and y <= fringe + 2:
            if y > fringe:
                return grass[0] if y == fringe + 1 else soil[0]
            return grass[3] if y == 1 or (y == 2 and (x + seed) % 5 < 2) else grass[2 if y < fringe - 1 else 1]
        if depth <= (2, 3, 3, 2, 1, 2, 3, 2)[(y if across < down else x) % 8]:
            is_lit = not left and x < 8 and across < down
            return soil[3 if depth == 1 else 2] if is_lit else soil[0]
        return tile[x, y]

    return Canvas(16, 16, shader)


def foliage(canvas, clumps, shades):
    """Clumps of leaves, from back to front, with ragged bands of light."""
    for cx, cy, radius in clumps:

        def shader(x, y):
            u, v = (x + 0.5 - cx) / radius, (y + 0.5 - cy) / radius
            leaf = math.sin(x * 1.5 + y // 3 * 2) * 0.07
            if math.hypot(u, v) + leaf * 0.7 <= 1:
                light = 1.05 - math.hypot(u + 0.3, v + 0.55) / 1.55 + leaf
                return shades[max(0, min(len(shades) - 1, int(light * len(shades))))]

        canvas.paint(shader)
    return canvas


def tree(theme):
    def trunk(x, y):
        across = (x - 31.5) / (3 + max(0, y - 57) ** 2 / 10)
        if y > 30 and abs(across) <= 1:
            is_dark = y < 45 or across > 0.4 or (x * 5 + y // 4 * 3) % 7 == 0
            return WOOD[0] if is_dark else WOOD[2] if across < -0.5 else WOOD[1]

    clumps = [
        (32, 14, 12),
        (20, 20, 10),
        (44, 20, 10),
        (14, 31, 9),
        (50, 31, 9),
        (39, 32, 10),
        (25, 32, 10),
        (32, 22, 9),
    ]
    return foliage(Canvas(64, 64, trunk), clumps, theme.grass).outlined()


def decorations(theme):
    """Each small picture by its tile's number."""
    colors = dict(zip("0123abcdRroswYy", theme.grass + WOOD + RED + CREAM[1:] + GOLD[1:3]))

    def standing(text):
        picture = Canvas.from_text(text, colors)
        return Canvas(16, 16).stamp(picture, (16 - picture.width) // 2, 16 - picture.height)

    planks = Canvas(48, 16).box(1, 1, 46, 5, WOOD[2]).box(1, 1, 46, 1, WOOD[3]).box(1, 5, 46, 1, WOOD[1])
    for x in range(8, 48, 16):
        planks.box(x + 7, 2, 1, 3, WOOD[1]).box(x - 5, 3, 1, 1, WOOD[0]).box(x + 4, 3, 1, 1, WOOD[0])
    post = Canvas(16, 16).box(6, 0, 4, 16, WOOD[1]).box(9, 0, 1, 16, WOOD[0]).box(7, 5, 1, 4, WOOD[0]).outlined()
    planks = Canvas(48, 16).stamp(post, 0, 4).stamp(post, 32, 4).stamp(Canvas(48, 7).stamp(planks.outlined()))
    fence = Canvas(16, 16).box(0, 9, 16, 1, WOOD[3]).box(0, 10, 16, 2, WOOD[2])
    fence.stamp(standing(".dc. ddcb " + "dccb " * 9 + "cbbb"))
    arrow = "dddddddddddd dcccccwccccb dcccccwwcccb dcwwwwwwwccb dcccccwwcccb dcccccwccccb bbbbbbbbbbbb"
    return {
        PLANKS[0]: planks,
        POST: post,
        PLANTS[0]: standing("..3...... ..2...3.. 3.2..2... .212.2.3. .1111211."),
        PLANTS[1]: standing("3........... 2..3......3. .2.2....3.2. .111.....11."),
        PLANTS[2]: standing(".w....... wyw...... .w.....w. .1....wyw .12....w. 21....21. .1.....1."),
        PLANTS[3]: standing("..o.o.. ..ror.. ..RrR.. ...1... .2.1.2. ..212.. ...1..."),
        ROCK: Canvas(16, 16).ball(7, 15, 5.5, 6, STONE).ball(12, 16, 3, 3, STONE[:3]).outlined(),
        MUSHROOM: standing("..oorr.. .owrrwr. orrrrrrR rwrrwrRR .RRRRRR. ...ss... ...ws... ...ws...").outlined(),
        FENCE: fence.outlined(),
        SIGN: standing(arrow + " .....aa....." + " .....cb....." * 5).outlined(),
        BUSH: foliage(Canvas(32, 16), [(15, 10, 8), (23, 13, 6.5), (8, 14, 6.5)], theme.grass).outlined(),
        TREE: tree(theme),
    }


def tiles(theme):
    pictures = decorations(theme)
    for number in range(16):
        sides = [bool(number >> bit & 1) for bit in range(4)]
        pictures[ground_tile(*sides)] = ground(theme, *sides, number)
    pictures |= {number: ground(theme, True, True, True, True, number * 5) for number in FILLS[1:]}
    pictures[TOPS[1]] = ground(theme, True, True, False, True, 3)
    sheet = Canvas(16 * COLUMNS, 128)
    for number, picture in pictures.items():
        sheet.stamp(picture, number % COLUMNS * 16, number // COLUMNS * 16)
    return sheet


def sky(theme):
    sun_x, sun_y, sun = theme.sun

    def shader(x, y):
        band = y / 22 + (0.13 if (x + y) % 2 else 0) + (0.13 if y % 2 and x % 2 == 0 else 0)
        color, distance = theme.sky[min(5, int(band))], math.hypot(x - sun_x, y - sun_y)
        return mix(color, sun, 1 if distance < 13.5 else 0.35 if distance < 18.5 else 0.14 if distance < 26.5 else 0)

    picture, chance = Canvas(320, 180, shader), random.Random(4)
    for number in range(theme.stars):
        x, y = chance.randrange(320), int(chance.random() ** 2 * 60)
        for u, v in [(1, 0), (-1, 0), (0, 1), (0, -1)] * (number % 8 == 0):
            picture[x + u, y + v] = theme.sky[2]
        picture[x, y] = CREAM[number % 3 or 2]
    return picture


def clouds(theme):
    picture, chance = Canvas(480, 80), random.Random(2)
    for left, base, puffs in [(10, 40, 6), (130, 20, 3), (205, 62, 5), (385, 30, 7), (320, 74, 3)]:
        cloud = Canvas(100, 28)
        for n in range(puffs):
            radius = 4 + (2 + puffs) * math.sin((n + 0.5) / puffs * math.pi) * chance.uniform(0.6, 1)
            cloud.ball(12 + n * 9, 28 - radius * 0.55, radius * 1.25, radius, theme.clouds[2:])

        def underside(x, y):
            depth = y + 1.5 * math.sin(x * 0.45) + 3 * (not cloud[x + 3, y - 1])
            return cloud[x, y] and theme.clouds[0 if depth > 25 else 1 if depth > 20.5 else 2]

        picture.stamp(cloud.paint(underside), left, base - 20)
    return picture


def wave(x, *terms):
    """A sum of (cycles, height) sines that repeats every 320 pixels."""
    return sum(height * math.sin(x / 320 * math.tau * cycles + cycles * 2) for cycles, height in terms)


def mountains(theme):
    picture, shades = Canvas(320, 140), theme.mountains
    for peak_x, peak_y in [(105, 22), (240, 16), (48, 2), (172, 10), (292, 28)]:

        def shader(x, y):
            across, down = (x - peak_x + 160) % 320 - 160, y - peak_y
            if down >= abs(across) * 0.85 + wave(x, (23, 1), (9, 1.5)) * min(1, abs(across) / 8):
                is_lit = across > -down * 0.25 + 2.5 * math.sin(y * 0.45) * min(1, down / 10)
                return shades[is_lit + 2 * (y < 26 + peak_y * 0.3 + wave(x, (40, 2), (17, 2.5)))]

        picture.paint(shader)
    return picture


def hills(theme):
    def shader(x, y):
        front, back = y - 26 - wave(x, (3, 7), (4, 3)), y - 14 - wave(x, (2, 8), (5, 3))
        if front >= 0:
            return theme.hills[1 if front < 2 or (front < 5 and (x + y) % 2) else 0]
        return back >= 0 and theme.hills[2 if back < 2 or (back < 5 and (x + y) % 2) else 1]

    return Canvas(320, 120, shader)


def forest(theme):
    picture, chance = Canvas(320, 110).box(0, 44, 320, 66, theme.forest[0]), random.Random(7)
    far = [(left, 14 + wave(left, (2, 7))) for left in chance.sample(range(0, 320, 10), 26)]
    for left, height in far + [(left, 33) for left in range(3, 320, 13)]:
        top = round(height + chance.uniform(-6, 6))
        for y in range(36):
            half = round(y * 0.24 + y % 6 * 0.55)
            for x in range(-half, half + 1):
                shade = 0 if x < 0 or y > 22 + x % 3 else 2 if x >= half - 1 and y % 6 > 1 else 1
                picture[(left + x) % 320, top + y] = theme.forest[shade]
    return picture


def water(theme):
    def shader(x, y):
        depth = y - round(2 + wave(x, (10, 1.2)))
        glint = (x + y * 23) % 32 < 7 - y // 4 and y % 4 == 2
        return (
            depth >= 0
            and theme.water[3 if depth == 0 else 2 if depth < 3 or glint else 1 if depth + (x + y) % 2 * 2 < 13 else 0]
        )

    return Canvas(64, 24, shader)


def save(directory):
    for name, theme in THEMES.items():
        for draw in (tiles, sky, clouds, mountains, hills, forest, water):
            draw(theme).save(directory / name.title() / f"{draw.__name__}.png")
