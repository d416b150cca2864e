"""The platformer's maps, and the tile layers that they become.

# ground   = planks   H hero   o coin   S slime   ^ spikes   L lantern   F flag
R a raft that sails right   U one that rises   T tree   B bush   > sign   n fence   r rock   m mushroom
"""

import random

import scenery

TITLE = """
|                    |
| T               T r|
|####m   nn B    ####|
|##############  ####|
|##############  ####|
"""
MEADOW = """
|                                                                                |
|                                                                                |
|                                                                                |
|                                                                                |
|                                                                                |
|                                 ooo                                            |
|                                 ===                                            |
|              oo      o     ooo                                 o    oo     F nn|
|                B    o o    ===                o o o    m      o o     T #######|
|         ooo #####                        L >           ##          ############|
|  T  H >  nnm#####r      B       S    ST #### R       ####  S   ^   ############|
|#####################   #####################         ##########################|
|#####################   #####################         ##########################|
|#####################   #####################         ##########################|
"""
RIDGE = """
|                                                                                          |
|                                                                                          |
|                                                                                          |
|                                                                                          |
|                                           o                                              |
|                                          o o                                             |
|                                                                                          |
|                            o   L  T S nn     B                                           |
|                              ############   ####  ooo                           o        |
|              oo            o ############   ####  ===      L >  o o o          o o       |
|         o            o       ############    ##         r  ### R                         |
|        o o  B       o o    o ############               ######           oo     ^    F  n|
|             ###              ############               ######          B  m#############|
| T  H >  ^   ###m  S  ^  L    ############               ######         ##################|
|########################### U ############               ######         ##################|
|###########################   ############               ######         ##################|
|###########################   ############               ######         ##################|
"""

SMALL = {">": scenery.SIGN, "n": scenery.FENCE, "r": scenery.ROCK, "m": scenery.MUSHROOM}
# Each is its first tile, its size in cells, and how far left of its letter it begins.
LARGE = {"T": (scenery.TREE, 4, 4, 1), "B": (scenery.BUSH, 2, 1, 0)}


class Map:
    def __init__(self, text):
        rows = [line[1:-1] for line in reversed(text.strip().splitlines())]
        self.width, self.height = len(rows[0]), len(rows)
        self.cells = {(x, y): row[x] for x in range(self.width) for y, row in enumerate(rows)}

    def __getitem__(self, cell):
        """The edges of the map go on for ever."""
        return self.cells.get((min(max(cell[0], 0), self.width - 1), max(cell[1], 0)), " ")

    def find(self, letters):
        return [cell for cell, letter in self.cells.items() if letter in letters]

    def layers(self):
        """The tiles of the trees, the decorations and the ground, by cell."""
        trees, decorations, ground, chance = {}, {}, {}, random.Random(3)
        for x, y in self.find("#"):
            tile = scenery.ground_tile(
                *(self[side] == "#" for side in [(x - 1, y), (x + 1, y), (x, y + 1), (x, y - 1)])
            )
            ground[x, y] = chance.choice(next((group for group in (scenery.FILLS, scenery.TOPS) if tile in group), [tile]))
            if self[x, y + 1] == " " and chance.random() < 0.55:
                decorations[x, y + 1] = chance.choice(scenery.PLANTS)
        for x, y in self.find("="):
            ground[x, y] = scenery.PLANKS[1 + (self[x - 1, y] == "=") - (self[x + 1, y] == "=")]
            if ground[x, y] != scenery.PLANKS[1]:
                floor = max((below for below in range(y) if self[x, below] == "#"), default=-1)
                decorations |= {(x, below): scenery.POST for below in range(floor + 1, y)}
        decorations |= {cell: SMALL[self[cell]] for cell in self.find(SMALL)}
        for x, y in self.find(LARGE):
            first, width, height, left = LARGE[self[x, y]]
            for u in range(width):
                trees |= {(x - left + u, y + height - 1 - v): first + u + v * scenery.COLUMNS for v in range(height)}
        return trees, decorations, ground

    def rows(self, tiles):
        """A layer's cells as a scene holds them."""
        return {str(y): " ".join(str(tiles.get((x, y), ".")) for x in range(self.width)) for y in {y for _, y in tiles}}
