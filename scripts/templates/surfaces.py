"""The showroom's textures. All but the latte repeat without a seam."""

import math
import random

from canvas import Canvas, mix, rgb

SIDE = 256


def smooth(low, high, value):
    share = max(0, min(1, (value - low) / (high - low)))
    return share * share * (3 - 2 * share)


def chance(*key):
    return random.Random(str(key)).random()


def noise(across, down=None):
    """Smooth values from 0 to 1, with this many cells in a texture."""
    down = down or across
    knots = [[chance(across, x, y) for x in range(across)] for y in range(down)]

    def at(x, y):
        (i, u), (j, v) = divmod(x * across / SIDE, 1), divmod(y * down / SIDE, 1)
        u, v = smooth(0, 1, u), smooth(0, 1, v)
        corners = [(0, 0, (1 - u) * (1 - v)), (1, 0, u * (1 - v)), (0, 1, (1 - u) * v), (1, 1, u * v)]
        return sum(knots[int(j + b) % down][int(i + a) % across] * weight for a, b, weight in corners)

    return at


def coarse(color):
    """Fewer shades make a much smaller file."""
    return (*(min(255, round(part / 4) * 4) for part in color[:3]), 255)


def maps(surface):
    """The colour and normal maps of a `surface(x, y)` that gives a colour and a height in texels."""
    points = {(x, y): surface(x, y) for x in range(SIDE) for y in range(SIDE)}

    def normal(x, y):
        right = points[(x - 1) % SIDE, y][1] - points[(x + 1) % SIDE, y][1]
        up = points[x, (y + 1) % SIDE][1] - points[x, (y - 1) % SIDE][1]
        return coarse([127.5 + 127.5 * part / math.hypot(right, up, 2) for part in (right, up, 2)])

    return Canvas(SIDE, SIDE, lambda x, y: coarse(points[x, y][0])), Canvas(SIDE, SIDE, normal)


def bricks():
    lumps, pits = noise(16), noise(48)

    def surface(x, y):
        row, v = divmod(y, 32)
        column, u = divmod((x + row % 2 * SIDE / 6) % SIDE, SIDE / 3)
        face = smooth(1, 5, min(u, SIDE / 3 - u, v, 32 - v) + lumps(x, y) * 2 - 1)
        clay = mix(rgb("8c4234"), rgb("c47a55"), chance(row, column) * 0.7 + lumps(x, y) * 0.3)
        return mix(rgb("9c8c7e"), clay, smooth(0.1, 0.5, face)), face * (3 + lumps(x, y) * 2 + pits(x, y) * 0.9)

    return maps(surface)


def floor_tiles():
    """A chequerboard of glazed tiles."""
    glaze = noise(8)

    def surface(x, y):
        (column, u), (row, v) = divmod(x + 0.5, 128), divmod(y + 0.5, 128)
        face = smooth(0.5, 4.5, min(u, 128 - u, v, 128 - v))
        shades = ("dccfb8", "efe6d4") if (column + row) % 2 else ("24464e", "2f5a62")
        return mix(rgb("57504a"), mix(*map(rgb, shades), glaze(x, y)), smooth(0, 0.3, face)), face * 2

    return maps(surface)


def planks():
    grain, bend = noise(3, 64), noise(4)

    def surface(x, y):
        board, v = divmod(y + 0.5, 64)
        face = smooth(0, 3, min(v, 64 - v))
        streak = grain(x + board * 90, y + bend(x, y) * 9)
        wood = mix(rgb("6e4026"), rgb("b47c48"), streak * 0.55 + chance(board) * 0.45)
        return mix(rgb("2e1a12"), wood, face), face * 2 + streak * 0.5

    return maps(surface)


def hammered():
    dents = {
        (i, j): (i + chance(i % 24, j % 12), j + chance(j % 12, i % 24, 1))
        for i in range(-1, 25)
        for j in range(-1, 13)
    }

    def surface(x, y):
        u, v = x / SIDE * 24, y / SIDE * 12
        near = min(math.dist((u, v), dents[int(u) + a, int(v) + b]) for a in (-1, 0, 1) for b in (-1, 0, 1))
        return rgb("ffffff"), near * near * 2.5

    return maps(surface)[1]


def latte():
    """Hearts of milk, one inside another, on crema."""
    swirl = noise(6)

    def heart(u, v, size):
        return math.hypot(u, (v + 0.85 * math.sqrt(abs(u) * size) * 0.75 - 0.3 * size) * 1.15) / size

    def shader(x, y):
        u, v = x / 128 - 1, y / 128 - 1
        crema = mix(rgb("c98a4a"), rgb("5e3018"), smooth(0.45, 1.05, math.hypot(u, v) + swirl(x, y) * 0.16 - 0.08))
        reach = heart(u, v, 0.6) + swirl(x, y) * 0.05
        rings = smooth(0.5, 0.95, math.cos(reach * 23)) * smooth(0.4, 0.5, reach) * 0.75
        return coarse(mix(crema, rgb("fff6e4"), smooth(1.04, 0.98, reach) * (1 - rings)))

    return Canvas(SIDE, SIDE, shader)


def save(directory):
    for name, (color, normal) in {"bricks": bricks(), "tiles": floor_tiles(), "planks": planks()}.items():
        color.save(directory / f"{name}.png")
        normal.save(directory / f"{name}_normal.png")
    hammered().save(directory / "hammered_normal.png")
    latte().save(directory / "latte.png")
