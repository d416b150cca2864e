"""The showroom's models, as OBJ files with one MTL."""

import math

# Each is its base colour, roughness, and other MTL statements.
MATERIALS = {
    "glaze": ("1f9aa0", 0.22),
    "porcelain": ("f6efe2", 0.25),
    "gold": ("ffc860", 0.35, "Pm 0.7"),
    "latte": ("ffffff", 0.55, "map_Kd ../Textures/latte.png"),
    "enamel": ("d8362f", 0.3),
    "steel": ("d8dce4", 0.4, "Pm 0.6"),
    "bakelite": ("26222a", 0.35),
    "terracotta": ("c8703f", 0.8),
    "soil": ("33231a", 1),
    "leaf": ("3f9448", 0.45),
    "neon": ("000000", 1, "Ke 1 0.62 0.72"),
    "bricks": ("ffffff", 0.85, "map_Kd ../Textures/bricks.png", "norm ../Textures/bricks_normal.png"),
    "tiles": ("ffffff", 0.3, "map_Kd ../Textures/tiles.png", "norm ../Textures/tiles_normal.png"),
    "planks": ("ffffff", 0.5, "map_Kd ../Textures/planks.png", "norm ../Textures/planks_normal.png"),
}


def numbers(values):
    return " ".join(f"{round(value, 3) + 0:g}" for value in values)


def unit(vector):
    return [part / math.hypot(*vector) for part in vector]


def curve(points, steps=4):
    """A Catmull-Rom spline through the points."""
    padded, result = [points[0], *points, points[-1]], []
    for four in zip(padded, padded[1:], padded[2:], padded[3:]):
        for t in (step / steps for step in range(steps)):
            weights = (t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1))
            result.append([sum(w * p for w, p in zip(weights, axis)) / 2 for axis in zip(*four)])
    return [*result, points[-1]]


class Model:
    def __init__(self):
        self.lines, self.points, self.coordinates, self.parts = ["mtllib showroom.mtl"], {}, {}, []

    def index(self, table, statement, values):
        text = numbers(values)
        if text not in table:
            table[text] = len(table) + 1
            self.lines.append(f"{statement} {text}")
        return table[text]

    def sheet(self, material, rows, smooth=True, uv=None):
        """Joins rows of points. From the front, a row runs to the right and the next is above it."""
        self.parts += [material] * (material not in self.parts)
        self.lines += [f"usemtl {material}", f"s {len(self.lines) if smooth else 'off'}"]

        def corner(point):
            vertex_index = self.index(self.points, "v", point)
            return f"{vertex_index}/{self.index(self.coordinates, 'vt', uv(*point))}" if uv else str(vertex_index)

        for low, high in zip(rows, rows[1:]):
            for quad in zip(low, low[1:], high[1:], high):
                corners = dict.fromkeys(map(corner, quad))
                self.lines += ["f " + " ".join(corners)] * (len(corners) > 2)
        return self

    def lathe(self, material, profile, sides=40, uv=None):
        """Spins (radius, height) points about Y. They rise on the outside of a shape."""
        angles = [math.tau * (n + 0.5) / sides for n in range(sides + 1)]
        rows = [[(r * math.sin(a), y, r * math.cos(a)) for a in angles] for r, y in profile]
        return self.sheet(material, rows, sides > 8, uv)

    def tube(self, material, path, radius, sides=8):
        """Follows (x, y) points, and closes its ends."""
        rows = []
        for before, (x, y), after in zip([path[0], *path], path, [*path[1:], path[-1]]):
            dx, dy = unit([b - a for a, b in zip(before, after)])
            ring = [
                (radius * math.sin(a), radius * math.cos(a)) for a in (math.tau * n / sides for n in range(sides + 1))
            ]
            rows.append([(x + dy * u, y - dx * u, z) for u, z in ring])
        return self.sheet(material, [[(*path[0], 0)] * (sides + 1), *rows, [(*path[-1], 0)] * (sides + 1)])


def bead(radius, height, thickness):
    """The profile of a ring."""
    return [
        (radius + thickness * math.cos(a), height + thickness * math.sin(a))
        for a in (math.tau * n / 6 for n in range(7))
    ]


def cup():
    model = Model().lathe("glaze", curve([(0.2, 0.05), (0.25, 0.1), (0.42, 0.26), (0.51, 0.48), (0.53, 0.68)], 3))
    model.lathe("porcelain", [(0.505, 0.68), (0.5, 0.62), (0.49, 0.56)]).lathe("gold", bead(0.518, 0.68, 0.018))
    model.lathe("latte", [(0.5, 0.61), (0, 0.61)], uv=lambda x, y, z: (0.5 + x, 0.5 - z))
    model.tube(
        "glaze", curve([(0.52, 0.52), (0.66, 0.58), (0.79, 0.5), (0.76, 0.34), (0.58, 0.25), (0.38, 0.24)]), 0.04, 10
    )
    model.lathe("glaze", [(0.3, 0), (0.55, 0.04), (0.78, 0.12)])
    return model.lathe("porcelain", [(0.78, 0.135), (0.55, 0.07), (0.3, 0.05), (0, 0.05)]).lathe(
        "gold", bead(0.78, 0.128, 0.014)
    )


def moka_pot():
    model = Model().lathe("steel", [(0, 0), (0.38, 0), (0.39, 0.03), (0.28, 0.5)], 8)
    model.lathe("gold", [(0.2, 0.49), (0.28, 0.49)], 24).lathe("gold", [(0.28, 0.49), (0.28, 0.6)], 24).lathe(
        "gold", [(0.28, 0.6), (0.2, 0.6)], 24
    )
    model.lathe("enamel", [(0.27, 0.6), (0.39, 1.12), (0.4, 1.13), (0.4, 1.15), (0.06, 1.3), (0, 1.3)], 8)
    spout = [
        [(-0.29, 0.82, 0)] * 3,
        [(-0.35, 1.12, -0.14), (-0.52, 1.14, 0), (-0.35, 1.12, 0.14)],
        [(-0.34, 1.14, 0)] * 3,
    ]
    model.sheet("enamel", spout, smooth=False)
    model.lathe("bakelite", curve([(0.04, 1.29), (0.04, 1.34), (0.075, 1.41), (0, 1.46)], 2), 16)
    return model.tube("bakelite", curve([(0.33, 1.06), (0.52, 1.08), (0.63, 1.0), (0.62, 0.82), (0.6, 0.62)]), 0.05, 10)


def plant():
    model = Model().lathe("terracotta", [(0.24, 0), (0.34, 0.52)], 24).lathe("terracotta", bead(0.34, 0.54, 0.045), 24)
    model.lathe("soil", [(0.34, 0.5), (0, 0.52)], 12)
    for n in range(19):
        # The golden angle spreads leaves as a real plant does.
        angle, lean, length = n * 2.4, 0.12 + n * 0.045, 1.75 - n * 0.04
        out, rows = (math.sin(angle), math.cos(angle)), []
        for t in (step / 7 for step in range(8)):
            reach = 0.05 + length * lean * t * (0.35 + 0.65 * t) * 0.85
            height, width = 0.5 + length * (t - lean * 0.62 * t**3), 0.115 * math.sin(math.pi * t**1.4) + 0.012 * (
                1 - t
            )
            spots = [(reach - abs(side) * width * 0.4, side * width) for side in (-1, 0, 1)]
            rows.append([(out[0] * r + out[1] * s, height, out[1] * r - out[0] * s) for r, s in spots])
        model.sheet("leaf", rows)
    return model


def lamp():
    """A pendant shade, with its bulb at the origin."""
    dome = curve([(0.36, -0.05), (0.31, 0.12), (0.17, 0.25), (0.05, 0.29)], 2)
    model = Model().lathe("glaze", dome, 24).lathe("gold", bead(0.36, -0.05, 0.014), 24)
    return model.lathe("gold", [(0.05, 0.28), (0.04, 0.4), (0, 0.41)], 12).tube(
        "bakelite", [(0, 0.4), (0, 4)], 0.012, 6
    )


def sign():
    """A cup in neon tubes."""
    model = Model().tube("neon", [(-0.42, 0.1), (0.42, 0.1)], 0.02).tube("neon", [(-0.5, -0.5), (0.5, -0.5)], 0.02)
    model.tube(
        "neon", curve([(-0.42, 0.1), (-0.36, -0.22), (-0.16, -0.4), (0.16, -0.4), (0.36, -0.22), (0.42, 0.1)], 3), 0.02
    )
    model.tube("neon", curve([(0.42, 0.02), (0.58, 0.02), (0.6, -0.16), (0.36, -0.25)], 3), 0.02)
    for x in (-0.2, 0, 0.2):
        model.tube("neon", [(x + 0.04 * math.sin(n * 0.8), 0.2 + n * 0.045) for n in range(9)], 0.016, 6)
    return model


def room():
    model = Model().sheet(
        "tiles", [[(-12, 0, z), (12, 0, z)] for z in (12, -3)], uv=lambda x, y, z: ((x + z) / 2.2, (x - z) / 2.2)
    )
    model.sheet("bricks", [[(-12, y, -3), (12, y, -3)] for y in (1, 7)], uv=lambda x, y, z: (x / 1.6, y / 1.6))
    model.sheet("planks", [[(-12, y, -2.94), (12, y, -2.94)] for y in (0, 1)], uv=lambda x, y, z: (y / 2, x))
    rail = [(0.98, -2.94), (0.98, -2.86), (1.06, -2.86), (1.06, -3)]
    return model.sheet(
        "planks", [[(-12, y, z), (12, y, z)] for y, z in rail], False, lambda x, y, z: (x / 2, (y - z) / 2 + 0.08)
    )


def save(directory):
    """Returns the parts of each model."""
    directory.mkdir(parents=True, exist_ok=True)
    entries = [
        "\n".join(
            [f"newmtl {name}", f"Kd {numbers(channel / 255 for channel in bytes.fromhex(color))}", f"Pr {roughness}", *rest, ""]
        )
        for name, (color, roughness, *rest) in MATERIALS.items()
    ]
    (directory / "showroom.mtl").write_text("\n".join(entries))
    models = {build.__name__: build() for build in (cup, moka_pot, plant, lamp, sign, room)}
    for name, model in models.items():
        (directory / f"{name}.obj").write_text("\n".join(model.lines) + "\n")
    return {name: model.parts for name, model in models.items()}
