//! Builds the edit that spawns a model's node hierarchy as entities.

use caffeine_assets::Model;
use caffeine_ecs::{AssetId, EntityId, Transform, World};
use caffeine_render::MeshRenderer;

use super::{Edit, EntityRecord};

impl Edit {
    /// Returns the id of a new root entity called `name`, and the edit that spawns it with `model`.
    ///
    /// The model's nodes become its descendants. If the model has a single root with an identity
    /// transform, the entity itself represents that root. A node with one part renders it, and a
    /// node with several gets a child for each. Vertices are not read, so the model's metadata is
    /// sufficient.
    ///
    /// ```
    /// use caffeine_ecs::{AssetId, Transform, World};
    /// use caffeine_render::MeshRenderer;
    /// use caffeine_scene::{Edit, builtin_registry};
    ///
    /// let directory = tempfile::tempdir()?;
    /// let file = directory.path().join("crate.obj");
    /// let faces = "usemtl wood\nf 1 2 3\nusemtl iron\nf 3 2 1";
    /// std::fs::write(&file, format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{faces}"))?;
    /// let model = caffeine_assets::load_model(&file)?;
    ///
    /// let (mut world, mesh) = (World::new(), AssetId::random());
    /// let (root, edit) = Edit::instantiate(&mut world, mesh, &model, "Crate", Transform::default());
    /// edit.apply(&mut world, &builtin_registry())?;
    ///
    /// let children = world.entity(root).unwrap().children();
    /// let parts = children.map(|child| &child.get::<MeshRenderer>().unwrap().mesh_part);
    /// assert!(parts.eq(["wood", "iron"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn instantiate(
        world: &mut World,
        mesh: AssetId,
        model: &Model,
        name: &str,
        transform: Transform,
    ) -> (EntityId, Self) {
        let mut record = |name: &str, parent, transform: &Transform| EntityRecord {
            parent,
            ..EntityRecord::new(world.generate_id(), name).with(transform)
        };
        // A model's only part is not named, so that renaming its material does not break the
        // reference.
        let has_several_parts = model.mesh.parts.len() > 1;
        let renderer = |part: &str| MeshRenderer {
            mesh: Some(mesh),
            mesh_part: if has_several_parts { part.into() } else { String::new() },
        };
        let roots: Vec<_> = model.nodes.iter().filter(|node| node.parent.is_none()).collect();
        let has_identity_root =
            matches!(roots[..], [root] if root.transform == Transform::default());

        let root_record = record(name, None, &transform);
        let root_id = root_record.id;
        let mut entities = Vec::new();
        let mut unassigned_root = Some(root_record);
        entities.extend(unassigned_root.take_if(|_| !has_identity_root));
        let mut ids = Vec::<EntityId>::with_capacity(model.nodes.len());
        for node in &model.nodes {
            let parent = node.parent.and_then(|parent| ids.get(parent).copied()).unwrap_or(root_id);
            let entity = unassigned_root
                .take()
                .unwrap_or_else(|| record(&node.name, Some(parent), &node.transform));
            let id = entity.id;
            ids.push(id);
            match &node.parts[..] {
                [part] => entities.push(entity.with(&renderer(part))),
                parts => {
                    entities.push(entity);
                    entities.extend(parts.iter().map(|part| {
                        record(part, Some(id), &Transform::default()).with(&renderer(part))
                    }));
                }
            }
        }
        (root_id, Self::Spawn { entities, before: None })
    }
}
