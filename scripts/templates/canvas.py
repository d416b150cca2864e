"""A small pixel canvas that saves itself as a PNG."""

import struct
import zlib

CLEAR = (0, 0, 0, 0)


def rgb(code):
    return (*bytes.fromhex(code), 255)


def ramp(codes):
    """Colours from dark to light."""
    return [rgb(code) for code in codes.split()]


def mix(a, b, share):
    return tuple(round(x + (y - x) * share) for x, y in zip(a, b))


INK = rgb("2b1b33")
CREAM = ramp("a98fa6 dccbc8 fff6e6")
GOLD = ramp("b8602e f0a030 ffd95a fff6c8")
RED = ramp("8f2a4a d9434f ff7f6b")
WOOD = ramp("55303a 8a4f3d bd7a48 e6b070")
STONE = ramp("4a4a6a 767c9c a9b4c8 e4ecf0")
BERRY = ramp("8a2a78 d1459a f77fb8 ffd6e8")


class Canvas:
    """Pixels by (x, y) from the top left. Those outside it read as clear, and are not written."""

    def __init__(self, width, height, shader=None):
        self.width, self.height, self.pixels = width, height, {}
        if shader:
            self.paint(shader)

    @classmethod
    def from_text(cls, text, colors):
        rows = text.split()
        return cls(len(rows[0]), len(rows), lambda x, y: colors.get(rows[y][x]))

    @classmethod
    def sheet(cls, frames, columns=None):
        columns, first = columns or len(frames), frames[0]
        sheet = cls(first.width * columns, first.height * -(-len(frames) // columns))
        for number, frame in enumerate(frames):
            sheet.stamp(frame, number % columns * first.width, number // columns * first.height)
        return sheet

    def __getitem__(self, point):
        return self.pixels.get(point)

    def __setitem__(self, point, color):
        if color and 0 <= point[0] < self.width and 0 <= point[1] < self.height:
            self.pixels[point] = color

    def paint(self, shader):
        """Asks `shader(x, y)` for each pixel. None leaves it as it is."""
        for y in range(self.height):
            for x in range(self.width):
                self[x, y] = shader(x, y)
        return self

    def box(self, left, top, width, height, color):
        return self.stamp(Canvas(width, height, lambda x, y: color), left, top)

    def ball(self, cx, cy, rx, ry, shades):
        """An ellipse that is lit from the top left."""
        for y in range(int(cy - ry), int(cy + ry) + 1):
            for x in range(int(cx - rx), int(cx + rx) + 1):
                u, v = (x + 0.5 - cx) / rx, (y + 0.5 - cy) / ry
                if u * u + v * v <= 1:
                    light = 1 - ((u + 0.3) ** 2 + (v + 0.45) ** 2) ** 0.5 / 1.5
                    self[x, y] = shades[max(0, min(len(shades) - 1, int(light * len(shades))))]
        return self

    def stamp(self, other, left=0, top=0):
        for (x, y), color in other.pixels.items():
            self[left + x, top + y] = color
        return self

    def outlined(self, color=INK):
        def is_beside(x, y):
            return self[x - 1, y] or self[x + 1, y] or self[x, y - 1] or self[x, y + 1]

        return Canvas(self.width, self.height, lambda x, y: self[x, y] or is_beside(x, y) and color)

    def save(self, path):
        def chunk(kind, data):
            return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

        rows, above = b"", bytes(self.width * 4)
        for y in range(self.height):
            row = bytes(part for x in range(self.width) for part in self[x, y] or CLEAR)
            # Filter 2 stores the difference from the row above.
            rows, above = rows + b"\2" + bytes((a - b) % 256 for a, b in zip(row, above)), row
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 6, 0, 0, 0)
        chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 9)) + chunk(b"IEND", b"")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
