"""A pixel font of capitals, as a TrueType file. It is crisp at size 8 and its multiples."""

import struct

UNIT = 128  # font units in a pixel
HEIGHT = 7
DRAWINGS = {
    "ABCDEFGHIJKLM": """
        .###. ####. .###. ####. #### #### .###. #...# ### ...# #...# #... #...#
        #...# #...# #...# #...# #... #... #...# #...# .#. ...# #..#. #... ##.##
        #...# #...# #.... #...# #... #... #.... #...# .#. ...# #.#.. #... #.#.#
        ##### ####. #.... #...# ###. ###. #.### ##### .#. ...# ##... #... #.#.#
        #...# #...# #.... #...# #... #... #...# #...# .#. ...# #.#.. #... #...#
        #...# #...# #...# #...# #... #... #...# #...# .#. #..# #..#. #... #...#
        #...# ####. .###. ####. #### #... .###. #...# ### .##. #...# #### #...#""",
    "NOPQRSTUVWXYZ": """
        #...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# #####
        ##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....#
        #.#.# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#.
        #..## #...# ####. #...# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#..
        #...# #...# #.... #.#.# #.#.. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#...
        #...# #...# #.... #..#. #..#. ....# ..#.. #...# .#.#. ##.## #...# ..#.. #....
        #...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. #####""",
    "0123456789": """
        .###. ..#.. .###. ####. #...# ##### .###. ##### .###. .###.
        #...# .##.. #...# ....# #...# #.... #.... ....# #...# #...#
        #...# ..#.. ....# ....# #...# ####. #.... ...#. #...# #...#
        #...# ..#.. ..##. .###. ##### ....# ####. ..#.. .###. .####
        #...# ..#.. .#... ....# ....# ....# #...# ..#.. #...# ....#
        #...# ..#.. #.... ....# ....# #...# #...# ..#.. #...# ....#
        .###. .###. ##### ####. ....# .###. .###. ..#.. .###. .###.""",
    " .,:!?'-+/()%=": """
        ... . .. . # .###. # ... ..... ..# .# #. ##..# ....
        ... . .. . # #...# # ... ..#.. ..# #. .# ##..# ....
        ... . .. # # ....# . ... ..#.. .#. #. .# ...#. ####
        ... . .. . # ..##. . ### ##### .#. #. .# ..#.. ....
        ... . .. . # ..#.. . ... ..#.. .#. #. .# .#... ####
        ... . .# # . ..... . ... ..#.. #.. #. .# #..## ....
        ... # #. . # ..#.. . ... ..... #.. .# #. #..## ....""",
}
GLYPHS = {
    letter: rows
    for letters, drawing in DRAWINGS.items()
    for letter, rows in zip(letters, zip(*(line.split() for line in drawing.strip().splitlines())))
}


def pack(form, *values):
    return struct.pack(">" + form, *values)


def outline(rows):
    """A glyph with one clockwise square for each pixel."""
    cells = [(x, HEIGHT - 1 - y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "#"]
    if not cells:
        return b""
    points = [((x + u) * UNIT, (y + v) * UNIT) for x, y in cells for u, v in [(0, 0), (0, 1), (1, 1), (1, 0)]]
    glyph = pack("5h", len(cells), 0, 0, len(rows[0]) * UNIT, HEIGHT * UNIT)
    glyph += pack(f"{len(cells) + 1}H", *range(3, len(points), 4), 0) + b"\1" * len(points)
    for axis in zip(*points):
        glyph += pack(f"{len(axis)}h", *(b - a for a, b in zip((0, *axis), axis)))
    return glyph


def checksum(data):
    return sum(struct.unpack(f">{len(data) // 4}I", data)) % 2**32


def save(path):
    # Glyph 0 stands for a missing character.
    glyphs = [GLYPHS["?"], *GLYPHS.values()]
    outlines = [outline(rows) for rows in glyphs]
    numbers = {ord(variant): number for number, letter in enumerate(GLYPHS, 1) for variant in (letter, letter.lower())}
    groups = b"".join(pack("3I", code, code, number) for code, number in sorted(numbers.items()))
    names = [(1, "Bean"), (2, "Regular"), (4, "Bean"), (6, "Bean-Regular")]
    records, text = b"", b""
    for kind, name in names:
        records += pack("6H", 3, 1, 0x409, kind, len(name) * 2, len(text))
        text += name.encode("utf-16-be")
    top, widest = HEIGHT * UNIT, 6 * UNIT
    tables = {
        "cmap": pack("4HI2H3I", 0, 1, 3, 10, 12, 12, 0, 16 + len(groups), 0, len(numbers)) + groups,
        "glyf": b"".join(outlines),
        "head": pack("4I2H16x4h2H3h", 1 << 16, 1 << 16, 0, 0x5F0F3CF5, 3, 8 * UNIT, 0, 0, widest, top, 0, 8, 2, 1, 0),
        "hhea": pack("I3hH6h10xH", 1 << 16, top, -UNIT, 0, widest, 0, 0, widest, 1, 0, 0, len(glyphs)),
        "hmtx": b"".join(pack("Hh", (len(rows[0]) + 1) * UNIT, 0) for rows in glyphs),
        "loca": b"".join(pack("I", sum(map(len, outlines[:end]))) for end in range(len(glyphs) + 1)),
        "maxp": pack("I6H16x", 1 << 16, len(glyphs), 140, 35, 0, 0, 2),
        "name": pack("3H", 0, len(names), 6 + len(records)) + records + text,
        "post": pack("I28x", 3 << 16),
    }
    directory, body = pack("I4H", 1 << 16, len(tables), 128, 3, len(tables) * 16 - 128), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        directory += tag.encode() + pack("3I", checksum(padded), 12 + 16 * len(tables) + len(body), len(table))
        body += padded
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(directory + body)
