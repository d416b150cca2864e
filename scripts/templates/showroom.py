"""The showroom's scene: a café's window display."""

import meshes
import project
import surfaces
from project import Scene, asset, script

SCENE = "Scenes/Main.caffeine.scene"
SPHERE, CYLINDER = ({"mesh": f"caffe14e{number:024x}"} for number in (2, 4))
WOOD = {
    "baseColorTexture": asset("Textures/planks.png"),
    "normalTexture": asset("Textures/planks_normal.png"),
    "roughness": 0.45,
}
BRASS = {"baseColor": [1, 0.78, 0.38], "metallic": 0.7, "roughness": 0.35}
SAMPLES = {
    "Hammered Copper": {
        "baseColor": [0.98, 0.58, 0.38],
        "metallic": 0.75,
        "roughness": 0.38,
        "normalTexture": asset("Textures/hammered_normal.png"),
    },
    "Glass": {"baseColor": [0.6, 0.9, 1, 0.3], "roughness": 0.15, "alphaMode": "blend"},
    "Lacquer": {"baseColor": [0.98, 0.72, 0.12], "roughness": 0.18},
}
# What a part needs that an MTL cannot say.
MATERIALS = {
    ("plant", "leaf"): {"baseColor": [0.25, 0.58, 0.28], "roughness": 0.45, "doubleSided": True},
    ("lamp", "glaze"): {"baseColor": [0.12, 0.6, 0.63], "roughness": 0.25, "doubleSided": True},
}


def save(root):
    surfaces.save(root / "Content/Textures")
    parts = meshes.save(root / "Content/Meshes")

    def add_model(scene, name, model, parent=None, **rest):
        top = scene.add(name, parent, **rest)
        for part in parts[model]:
            material = {"Material": MATERIALS[model, part]} if (model, part) in MATERIALS else {}
            scene.add(part, top, MeshRenderer={"mesh": asset(f"Meshes/{model}.obj"), "meshPart": part}, **material)
        return top

    plant, lamp, pedestal = map(Scene.prefab, ("Plant", "Lamp", "Pedestal"))
    add_model(plant, "Plant", "plant")
    bulb = {
        "type": "spot",
        "color": [1, 0.74, 0.45],
        "intensity": 15000,
        "range": 9,
        "innerAngle": 30,
        "outerAngle": 72,
    }
    glow = {"baseColor": [0, 0, 0], "emissive": [1, 0.94, 0.78]}
    lamp.add(
        "Bulb",
        add_model(lamp, "Lamp", "lamp"),
        (0, -0.04, 0),
        (-90, 0, 0),
        [0.2] * 3,
        MeshRenderer=SPHERE,
        Material=glow,
        Light=bulb,
    )
    top = pedestal.add("Pedestal")
    pedestal.add(
        "Column",
        top,
        (0, -0.77, 0),
        scale=(0.6, 1.5, 0.6),
        MeshRenderer=CYLINDER,
        Material={"baseColor": [0.92, 0.88, 0.8]},
    )
    pedestal.add("Cap", top, (0, -0.02, 0), scale=(0.66, 0.04, 0.66), MeshRenderer=CYLINDER, Material=BRASS)

    scene = Scene(
        SCENE,
        projectSettings={"render": {"shadowDistance": 25}},
        environment={"background": [0.07, 0.06, 0.09, 1], "ambient": 95},
        editorCamera={"is3D": True, "pivot": [0, 1.25, 0], "yaw": 14, "pitch": -17, "distance": 4.4},
    )
    rig = scene.add("Camera Rig", at=(0, 1.25, 0), turn=(-15, 10, 0), Scripts=script("orbit"))
    scene.add("Camera", rig, (0, 0, 6.2), Camera3D={"fov": 38})

    lights = scene.add("Lights")
    scene.add(
        "Window Light",
        lights,
        (-4, 4, 4),
        (-36, -48, 0),
        Light={"type": "directional", "color": [0.6, 0.74, 1], "intensity": 520},
    )
    key = {"type": "spot", "color": [1, 0.9, 0.76], "intensity": 80000, "innerAngle": 14, "outerAngle": 32}
    scene.add("Spotlight", lights, (3, 4.4, 3.4), (-39, 36, 0), Light=key)
    for x in (-3.2, 2.5):
        scene.add("Lamp", lights, (x, 2.9, -2.2), of="Lamp")
    sign = add_model(scene, "Neon Sign", "sign", lights, at=(-0.2, 2.15, -2.9), scale=[1.15] * 3)
    scene.add(
        "Glow", sign, (0, 0, 0.5), Light={"color": [1, 0.16, 0.4], "intensity": 1300, "range": 4, "castsShadows": False}
    )
    spark = {"color": [0.25, 0.8, 1], "intensity": 1100, "range": 5}
    glow = {"baseColor": [0, 0, 0], "emissive": [0.72, 0.96, 1]}
    scene.add(
        "Firefly",
        lights,
        (1.9, 1.3, 0),
        scale=[0.1] * 3,
        MeshRenderer=SPHERE,
        Material=glow,
        Light=spark,
        Scripts=script("mover"),
    )

    display = scene.add("Display")
    scene.add(
        "Base",
        display,
        (0, 0.2, 0),
        scale=(2.9, 0.4, 2.9),
        MeshRenderer=CYLINDER,
        Material={"baseColor": [0.13, 0.17, 0.22], "roughness": 0.4},
    )
    scene.add("Trim", display, (0, 0.42, 0), scale=(3.06, 0.04, 3.06), MeshRenderer=CYLINDER, Material=BRASS)
    table = scene.add("Turntable", display, (0, 0.5, 0), Scripts=script("spin"))
    scene.add("Top", table, (0, -0.03, 0), scale=(3, 0.06, 3), MeshRenderer=CYLINDER, Material=WOOD)
    add_model(scene, "Cup", "cup", table, at=(0.5, 0, 0.35), turn=(0, 5, 0))
    add_model(scene, "Moka Pot", "moka_pot", table, at=(-0.68, 0, -0.3), turn=(0, 190, 0), scale=[1.1] * 3)

    samples = scene.add("Materials")
    for (name, material), at in zip(SAMPLES.items(), [(2.1, 1.05, -1.5), (2.85, 0.75, -1.2), (2.5, 0.35, -0.3)]):
        stand = scene.add("Pedestal", samples, at, of="Pedestal")
        scene.add(name, stand, (0, 0.3, 0), scale=[0.6] * 3, MeshRenderer=SPHERE, Material=material)

    room = add_model(scene, "Room", "room")
    scene.add("Plant", room, (-3.2, 0, -1.7), of="Plant")
    scene.add("Plant", room, (-2.8, 0, -0.3), (0, 70, 0), [0.6] * 3, of="Plant")
    project.save(root, [plant, lamp, pedestal, scene], SCENE)
