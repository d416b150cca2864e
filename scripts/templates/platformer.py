"""The platformer's prefabs and scenes."""

import font
import levels
import project
import scenery
import sounds
import sprites
from canvas import CREAM, GOLD, INK
from project import Scene, asset, script

WIDTH, HEIGHT, CELL = 320, 180, 16
# Where a map's bottom left corner is. The camera starts at the origin, where the editor shows the HUD.
LEFT, BOTTOM = -10 * CELL, -6 * CELL
FEET = [0.5, 0]
# Each is its height above the origin, and how fast it scrolls across and up.
BACKDROP = {
    "sky": (0, 0, 0),
    "clouds": (44, 0.08, 0.04),
    "mountains": (-30, 0.14, 0.08),
    "hills": (-54, 0.28, 0.16),
    "forest": (-66, 0.5, 0.3),
}


def color(pixel):
    return [round(part / 255, 3) for part in pixel]


def sprite(name, layer=0, **fields):
    return {"texture": asset(f"Textures/{name}.png"), "layer": layer, "filter": "nearest", **fields}


def animated(name, size, columns, clips, layer=0, pivot=FEET):
    """A sprite and its animator. Each clip is its frames and its rate."""
    first = next(iter(clips.values()))[0][0]
    region = [first % columns * size[0], first // columns * size[1], *size]
    clips = [
        {"name": clip, "frames": list(frames), "rate": rate, "looping": name != "effects"}
        for clip, (frames, rate) in clips.items()
    ]
    return {
        "SpriteRenderer": sprite(name, layer, region=region, pivot=pivot),
        "SpriteAnimator": {"frameSize": size, "columns": columns, "clips": clips},
    }


def trigger(width, height, rise=0):
    return {"size": [width, height], "offset": [0, rise], "trigger": True}


def text(words, shade=CREAM[2], **fields):
    look = {"color": color(shade), "outline": 1, "outlineColor": color(INK), "lineSpacing": 1.5}
    return {"text": words, "font": asset("Fonts/bean.ttf"), "size": 8, **look, **fields}


HERO = animated(
    "hero",
    [24, 24],
    7,
    {
        "idle": ([0, 1, 2, 3] * 3 + [4, 1, 2, 3], 6),
        "run": (range(5, 11), 14),
        "jump": ([11], 1),
        "fall": ([12], 1),
        "hurt": ([13], 1),
    },
    3,
)
COIN = animated("coin", [16, 16], 6, {"spin": (range(6), 9)}, 1, [0.5, 0.5])
KINEMATIC = {"type": "kinematic"}
THINGS = {
    "Hero": {
        **HERO,
        "Collider2D": {"size": [10, 15], "offset": [0, 7.5]},
        "CharacterController2D": {"maxFallSpeed": 340},
        "Scripts": script("hero"),
    },
    "Coin": {**COIN, "Collider2D": trigger(12, 12) | {"shape": "circle"}, "Scripts": script("coin")},
    "Slime": {
        **animated("slime", [24, 16], 6, {"walk": (range(5), 8), "flat": ([5], 1)}, 2),
        "RigidBody2D": KINEMATIC,
        "Collider2D": trigger(14, 10, 5),
        "Scripts": script("slime"),
    },
    "Spikes": {
        "SpriteRenderer": sprite("spikes", 1, pivot=FEET),
        "Collider2D": trigger(12, 6, 3),
        "Scripts": script("hazard"),
    },
    "Raft": {
        "SpriteRenderer": sprite("raft", 1, pivot=[0.5, 1]),
        "RigidBody2D": KINEMATIC,
        "Collider2D": {"size": [48, 8], "offset": [0, -4], "oneWay": True},
        "Scripts": script("raft"),
    },
    "Lantern": {
        **animated("lantern", [24, 32], 3, {"dark": ([0], 1), "lit": ([1, 2], 3)}),
        "Collider2D": trigger(12, 96, 48),
        "AudioSource": {"sound": asset("Sounds/chime.wav"), "playOnStart": False},
        "Scripts": script("lantern"),
    },
    "Flag": {
        **animated("flag", [32, 48], 6, {"wave": (range(6), 9)}, 0, [0.25, 0]),
        "Collider2D": trigger(8, 128, 64),
        "Scripts": script("flag"),
    },
    "Sparkle": {
        **animated("effects", [24, 24], 5, {"burst": (range(5), 16)}, 4, [0.5, 0.5]),
        "Scripts": script("effect"),
    },
    "Puff": {
        **animated("effects", [24, 24], 5, {"burst": (range(5, 10), 16)}, 4, [0.5, 0.5]),
        "Scripts": script("effect"),
    },
    "Music": {"Scripts": script("music", track=asset("Sounds/music.wav"))},
    "Curtain": {
        "Anchor": {},
        "SpriteRenderer": {"color": [*color(INK)[:3], 0], "layer": 100},
        "Scripts": script("curtain"),
    },
}
# Each letter's prefab, the group that it goes in, and its height in its cell.
PLACES = {
    "o": ("Coin", "Coins", 8),
    "S": ("Slime", "Slimes", 0),
    "^": ("Spikes", "Hazards", 0),
    "R": ("Raft", "Rafts", 16),
    "U": ("Raft", "Rafts", 16),
    "L": ("Lantern", "Checkpoints", 0),
}


def prefabs():
    for name, components in THINGS.items():
        thing = Scene.prefab(name)
        thing.add(name, **components)
        yield thing
    hud = Scene.prefab("HUD")
    top = hud.add("HUD", Scripts=script("hud"))
    hud.add("Icon", top, (13, -13), Anchor={"point": [0, 1]}, SpriteRenderer=COIN["SpriteRenderer"])
    hud.add("Score", top, (24, -13), Anchor={"point": [0, 1]}, Text=text("0", pivot=[0, 0.5]))
    hud.add("Best", top, (-8, -13), Anchor={"point": [1, 1]}, Text=text("Best 0", pivot=[1, 0.5]))
    yield hud


def stage(name, theme, area, **camera):
    """A scene with a camera, a backdrop, tiles and water."""
    scene = Scene(
        f"Scenes/{name}.caffeine.scene",
        environment={"background": color(scenery.THEMES[theme.lower()].sky[0])},
        editorCamera={"zoom": 2.5},
    )
    scene.add("Camera", Camera2D=camera)
    backdrop = scene.add("Backdrop")
    for layer, (picture, (y, across, up)) in enumerate(BACKDROP.items(), -10):
        scene.add(
            picture.title(),
            backdrop,
            (0, y),
            SpriteRenderer=sprite(f"{theme}/{picture}", layer),
            Parallax={"factor": [across, up], "repeatX": True},
            **{"Scripts": script("drift")} if picture == "clouds" else {},
        )
    water = {"SpriteRenderer": sprite(f"{theme}/water", 4, pivot=FEET), "Parallax": {"factor": [1, 1], "repeatX": True}}
    scene.add("Water", backdrop, (0, BOTTOM - 1), **water, Scripts=script("drift", speed=-8))
    tile_set = {
        "name": theme,
        "texture": asset(f"Textures/{theme}/tiles.png"),
        "columns": 8,
        "solid": scenery.SOLID,
        "oneWay": scenery.PLANKS,
    }
    names = [("Trees", -3), ("Decorations", -2), ("Ground", -1)]
    layers = [
        {"name": layer_name, "layer": layer, "collides": layer_name == "Ground", "cells": area.rows(tiles)}
        for (layer_name, layer), tiles in zip(names, area.layers())
    ]
    scene.add("Tiles", at=(LEFT, BOTTOM), TileMap={"tileSets": [tile_set], "layers": layers})
    scene.add("Music", of="Music")
    scene.add("Curtain", scale=(20, 20, 1), of="Curtain")
    return scene


def level(name, theme, area, next_scene):
    width, height = area.width * CELL, area.height * CELL
    scene = stage(name, theme, area, smoothing=0.15, deadZone=[24, 48], bounds=[LEFT, -HEIGHT / 2, width, height])

    def place(letter, rise=0):
        return [(LEFT + (x + 0.5) * CELL, BOTTOM + y * CELL + rise) for x, y in area.find(letter)]

    def with_properties(file, **properties):
        return {"root/Scripts/scripts": script(file, **properties)["scripts"]}

    scene.entities[0]["components"]["Camera2D"]["follow"] = scene.add("Hero", at=place("H")[0], of="Hero")
    groups = {group: scene.add(group) for group in dict.fromkeys(group for _, group, _ in PLACES.values())}
    for letter, (thing, group, rise) in PLACES.items():
        for at in place(letter, rise):
            scene.add(
                thing,
                groups[group],
                at,
                of=thing,
                overrides=with_properties("raft", travel=[0, 96]) if letter == "U" else None,
            )
    scene.add(
        "Deep Water",
        groups["Hazards"],
        (LEFT + width / 2, BOTTOM - 12),
        Collider2D=trigger(width, 40),
        Scripts=script("hazard"),
    )
    edges = scene.add("Edges")
    for side, x in [("Left", -8), ("Right", width + 8)]:
        scene.add(side, edges, (LEFT + x, BOTTOM + height), Collider2D={"size": [16, height * 2]})
    scene.add(
        "Flag",
        at=place("F")[0],
        of="Flag",
        overrides=with_properties("flag", next_scene=f"Scenes/{next_scene}.caffeine.scene"),
    )
    scene.add("HUD", of="HUD")
    return scene


def menu(name, theme, label):
    scene = stage(name, theme, levels.Map(levels.TITLE))
    scene.add("Mug", at=(-56, BOTTOM + 2 * CELL), **HERO)
    for x in (-24, -8, 8):
        scene.add("Coin", at=(x, -42), **COIN)
    panel = scene.add("Menu", Anchor={})
    scene.add(
        "Play",
        panel,
        (0, -16),
        SpriteRenderer=sprite("button"),
        Text=text(label),
        Button={"size": [72, 22]},
        Scripts=script("play_button"),
    )
    return scene, panel


def title():
    scene, panel = menu("Main", "Meadow", "Play")
    scene.add("Logo", panel, (0, 54), SpriteRenderer=sprite("logo"))
    scene.add(
        "Results", panel, (0, 16), Text=text("", shade=GOLD[2]), Scripts=script("results", ends_game=False)
    )
    scene.add("Help", panel, (0, -83), Text=text("Arrows to run, Space to jump"))
    return scene


def ending():
    scene, panel = menu("Ending", "Dusk", "Play again")
    scene.add("Heading", panel, (0, 58), SpriteRenderer=sprite("you_win"))
    scene.add("Results", panel, (0, 20), Text=text("Score 0"), Scripts=script("results"))
    return scene


def save(root):
    sprites.save(root / "Content/Textures")
    scenery.save(root / "Content/Textures")
    sounds.save(root / "Content/Sounds")
    font.save(root / "Content/Fonts/bean.ttf")
    scenes = [
        title(),
        level("Level1", "Meadow", levels.Map(levels.MEADOW), "Level2"),
        level("Level2", "Dusk", levels.Map(levels.RIDGE), "Ending"),
        ending(),
    ]
    display = {"width": WIDTH, "height": HEIGHT, "scaling": "letterbox", "pixelArt": True}
    project.save(root, [*prefabs(), *scenes], scenes[0].path, display=display)
