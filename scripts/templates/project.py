"""Writes a project's manifest, registry, scenes and prefabs. Ids come from names, so they never change."""

import hashlib
import json

ASSET_TYPES = {
    ".png": "Texture",
    ".wav": "Audio",
    ".ttf": "Font",
    ".lua": "Script",
    ".obj": "Mesh",
    ".prefab": "Prefab",
}
REGISTRY = ".caffeine/AssetRegistry.json"


def asset(path):
    """The id of a file in Content."""
    return hashlib.sha256(path.encode()).hexdigest()[:32]


def prefab(name):
    return asset(f"Prefabs/{name}.caffeine.prefab")


def script(name, **properties):
    """A Scripts component."""
    return {"scripts": [{"script": asset(f"Scripts/{name}.lua"), "enabled": True, "properties": properties}]}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")


class Scene:
    """A scene or prefab. Fields that are left out take their defaults."""

    def __init__(self, path, **settings):
        self.path, self.settings, self.entities = path, settings, []

    @classmethod
    def prefab(cls, name):
        return cls(f"Content/Prefabs/{name}.caffeine.prefab")

    def add(
        self, name, parent=None, at=(0, 0, 0), turn=(0, 0, 0), scale=(1, 1, 1), of=None, overrides=None, **components
    ):
        """Adds an entity, or an instance `of` a prefab, and returns its id."""
        twins = sum(entity["name"] == name for entity in self.entities)
        entity = {"id": hashlib.sha256(f"{self.path}/{name}/{twins}".encode()).hexdigest()[:16], "name": name}
        transform = {"position": [round(value, 3) for value in (*at, 0)[:3]], "rotation": turn, "scale": scale}
        if parent:
            entity["parent"] = parent
        if of:
            entity |= {"prefab": prefab(of), "overrides": overrides or {}}
        self.entities.append(entity | {"components": {"Transform": transform, **components}})
        return entity["id"]

    def save(self, root, records):
        text = json.dumps(self.entities)
        used = {record["id"]: record["path"] for record in records if record["id"] in text}
        write_json(root / self.path, {"formatVersion": 1, **self.settings, "assets": used, "entities": self.entities})


def save(root, scenes, start, **settings):
    """Call it last, since it registers the files that are there."""
    write_json(root / "Template.caffeineproject", {"formatVersion": 1, "defaultScene": start, **settings})
    files = [*root.glob("Content/**/*"), *(root / scene.path for scene in scenes)]
    paths = [file.relative_to(root / "Content") for file in sorted(files) if file.suffix in ASSET_TYPES]
    records = [
        {"id": asset(file.as_posix()), "type": ASSET_TYPES[file.suffix], "path": f"Content/{file.as_posix()}"} for file in paths
    ]
    write_json(root / REGISTRY, {"formatVersion": 2, "assets": records})
    for scene in scenes:
        scene.save(root, records)
