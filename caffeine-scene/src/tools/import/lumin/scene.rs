//! Converts the actors and settings of a Lumin scene to entities and components.

use caffeine_assets::{AssetId, FormatError};
use caffeine_ecs::{EntityId, Registry, Transform, World};
use caffeine_math::{Color, Rotation, Vec3};
use caffeine_render::{Camera3DComponent, Light, LightKind, Material, MeshRenderer};

use super::{
    assets::ImportedAssets,
    format::{self, Actor, UnknownKeys},
};
use crate::{
    components::{
        scripts::{Script, Scripts},
        settings::{EditorCamera, Environment, ProjectSettings},
    },
    document::format::check_entity_count,
    tools::import::builder::SceneBuilder,
};

/// The exposure value that corresponds to a Lumin `exposure` factor of 1.
const BASE_EV100: f32 = 15.0;
const FIELD_OF_VIEW: f32 = 60.0;

struct LuminSceneConverter<'a, 'b> {
    builder: SceneBuilder<'a>,
    assets: &'a mut ImportedAssets<'b>,
    has_shadows: bool,
}

pub(super) fn convert_scene(
    scene: format::LuminScene,
    assets: &mut ImportedAssets,
    registry: &Registry,
) -> Result<(World, Vec<FormatError>), FormatError> {
    let format::LuminScene {
        actors,
        camera,
        environment,
        project_settings,
        render_settings,
        mut unknown_keys,
    } = scene;
    check_entity_count(actors.len())?;
    let render = project_settings.render.or(render_settings).unwrap_or_default();
    let mut converter = LuminSceneConverter {
        builder: SceneBuilder::new(registry),
        assets,
        has_shadows: render.shadows,
    };
    unknown_keys.shift_remove("formatVersion");
    converter.report_unknown_keys("the scene", &unknown_keys);
    converter.report_unknown_keys("projectSettings", &project_settings.unknown_keys);
    converter.convert_settings(project_settings.logic_tick_hz, &render);
    actors
        .iter()
        .zip(1..)
        .try_for_each(|(actor, number)| converter.convert_actor(actor, number))?;
    converter.convert_camera(&camera)?;
    converter.convert_sun(&environment)?;
    Ok(converter.builder.finish())
}

pub(super) fn describe_unknown_key(key: &str) -> String {
    format!("{key:?} has no counterpart, and was ignored")
}

impl LuminSceneConverter<'_, '_> {
    fn report_unknown_keys(&mut self, location: &str, unknown_keys: &UnknownKeys) {
        for key in unknown_keys.keys() {
            self.builder.add_warning(location, describe_unknown_key(key));
        }
    }

    fn convert_settings(&mut self, tick_rate: f32, render: &format::Render) {
        let mut settings =
            ProjectSettings { logic_tick_hz: tick_rate.round() as u32, ..<_>::default() };
        settings.render.ev100 = BASE_EV100;
        if render.exposure.is_normal() && render.exposure > 0.0 {
            settings.render.ev100 -= render.exposure.log2();
        } else {
            self.builder.add_warning("render", "\"exposure\" is not above 0, so 1 is used");
        }
        self.builder.add_component(EntityId::SCENE, "projectSettings", &settings);
        if !render.shadows {
            self.builder.add_warning(
                "render",
                "\"shadows\" is off, so each light's shadows were turned off",
            );
        }
        // Disabled effects need no warning.
        for (key, _) in render.unknown_keys.iter().filter(|(_, value)| **value != false) {
            self.builder.add_warning("render", describe_unknown_key(key));
        }
    }

    fn convert_camera(&mut self, camera: &format::Camera) -> Result<(), FormatError> {
        // Lumin's yaw is 0 along +X, and has the opposite sign.
        let yaw = -90.0 - camera.yaw;
        let pitch = camera.pitch;
        let position = camera.position.into();
        let rotation = Rotation::from_degrees(pitch, yaw, 0.0);
        let id = self.builder.spawn(b"camera", "Camera", None)?;
        self.builder.add_component(
            id,
            "camera",
            &Transform { position, rotation, ..<_>::default() },
        );
        self.builder.add_component(
            id,
            "camera",
            &Camera3DComponent { fov: FIELD_OF_VIEW, ..<_>::default() },
        );
        let mut view = EditorCamera { is_3d: true, yaw, pitch, ..<_>::default() };
        view.pivot = position - rotation.quat() * Vec3::z() * view.distance;
        self.builder.add_component(EntityId::SCENE, "camera", &view);
        self.report_unknown_keys("camera", &camera.unknown_keys);
        Ok(())
    }

    fn convert_sun(&mut self, environment: &format::Environment) -> Result<(), FormatError> {
        let [x, y, z] = environment.sun_direction;
        let [pitch, yaw] = [y.atan2(x.hypot(z)), (-x).atan2(-z)].map(f32::to_degrees);
        let rotation = Rotation::from_degrees(pitch, yaw, 0.0);
        let sun = Light {
            color: environment.sun_color.into(),
            intensity: environment.illuminance_lux,
            casts_shadows: environment.casts_shadows && self.has_shadows,
            ..Light::directional()
        };
        // Approximates Lumin's sky with ambient light, at the same ratio to the sun as in a new
        // scene.
        let mut scene_environment = Environment::default();
        scene_environment.ambient *= sun.intensity.max(0.0) / Light::directional().intensity;
        let id = self.builder.spawn(b"sun", "Sun", None)?;
        self.builder.add_component(id, "environment", &Transform { rotation, ..<_>::default() });
        self.builder.add_component(id, "environment", &sun);
        self.builder.add_component(EntityId::SCENE, "environment", &scene_environment);
        self.report_unknown_keys("environment", &environment.unknown_keys);
        Ok(())
    }

    fn convert_actor(&mut self, actor: &Actor, number: usize) -> Result<(), FormatError> {
        let location = &format!("actor {:?}", actor.name);
        let key = actor.id.as_ref().map_or(number.to_string(), |id| id.to_ascii_lowercase());
        let id = self.builder.spawn(key.as_bytes(), &actor.name, None)?;
        self.builder.add_component(id, location, &convert_transform(&actor.transform));
        if let Some(mesh) = self.parse_asset_id(location, actor.mesh.as_deref().unwrap_or_default())
        {
            let mesh_part = actor.mesh_part.clone().unwrap_or_default();
            self.builder.add_component(id, location, &MeshRenderer { mesh: Some(mesh), mesh_part });
        }
        if let Some(material) = &actor.material {
            let material = self.convert_material(location, material);
            self.builder.add_component(id, location, &material);
        }
        if let Some(light) = &actor.light {
            let light = self.convert_light(location, light);
            self.builder.add_component(id, location, &light);
        }
        let scripts = actor
            .scripts
            .iter()
            .flatten()
            .filter_map(|script| self.convert_script(location, script));
        let scripts: Vec<_> = scripts.collect();
        if !scripts.is_empty() {
            self.builder.add_component(id, location, &Scripts { scripts });
        }
        self.report_unknown_keys(location, &actor.unknown_keys);
        self.report_unknown_keys(location, &actor.transform.unknown_keys);
        Ok(())
    }

    fn parse_asset_id(&mut self, location: &str, reference: &str) -> Option<AssetId> {
        let id = Some(reference).filter(|id| id.bytes().any(|digit| digit != b'0'))?.parse();
        id.map_err(|error| {
            self.builder.add_warning(location, format_args!("{error}; the reference was ignored"))
        })
        .ok()
    }

    fn convert_script(&mut self, location: &str, script: &format::Script) -> Option<Script> {
        self.report_unknown_keys(location, &script.unknown_keys);
        let id = self.parse_asset_id(location, &script.asset)?;
        Some(Script { script: Some(id), enabled: script.enabled, ..Script::default() })
    }

    fn convert_material(&mut self, location: &str, material: &format::Material) -> Material {
        let shininess = material.shininess.filter(|_| material.surface_model == 1.0);
        let roughness = shininess.map(|shininess| (2.0 / (shininess.max(0.0) + 2.0)).sqrt());
        let mut converted = Material {
            base_color: Color::from_linear(material.albedo, 1.0),
            roughness: roughness.unwrap_or(material.roughness).clamp(0.0, 1.0),
            metallic: material.metallic.clamp(0.0, 1.0),
            ..Material::default()
        };
        self.report_unknown_keys(location, &material.unknown_keys);
        if material.texture_scale != 1.0 {
            self.builder.add_warning(location, describe_unknown_key("textureScale"));
        }
        let Some(textures) = &material.textures else { return converted };
        for (slot, reference) in [
            (&mut converted.base_color_texture, &textures.base_color),
            (&mut converted.normal_texture, &textures.normal),
            (&mut converted.roughness_texture, &textures.roughness),
        ] {
            match (!reference.is_empty())
                .then(|| self.assets.resolve_texture(reference))
                .transpose()
            {
                Ok(id) => *slot = id,
                Err(error) => self
                    .builder
                    .add_warning(location, format_args!("{error}; the texture was ignored")),
            }
        }
        if converted.normal_texture.is_some() && !textures.flip_normal_y {
            let cause = "\"flipNormalY\" is off, which has no counterpart; invert the normal map's green channel";
            self.builder.add_warning(location, cause);
        }
        self.report_unknown_keys(location, &textures.unknown_keys);
        converted
    }

    fn convert_light(&mut self, location: &str, light: &format::Light) -> Light {
        let is_spot = light.r#type.eq_ignore_ascii_case("spot");
        if !is_spot && !light.r#type.eq_ignore_ascii_case("point") {
            let cause =
                format_args!("the light type {:?} is unknown; a point light is used", light.r#type);
            self.builder.add_warning(location, cause);
        }
        self.report_unknown_keys(location, &light.unknown_keys);
        Light {
            kind: if is_spot { LightKind::Spot } else { LightKind::Point },
            enabled: light.enabled,
            color: light.color.into(),
            intensity: light.luminous_intensity_candela,
            range: light.range,
            inner_angle: light.inner_cone_angle_degrees,
            outer_angle: light.outer_cone_angle_degrees,
            casts_shadows: light.casts_shadows && self.has_shadows,
        }
    }
}

/// Lumin composes rotations as Rx·Ry·Rz, and Caffeine as Ry·Rx·Rz. Where the two agree, the
/// original angles are kept.
fn convert_transform(transform: &format::Transform) -> Transform {
    let [x, y, z] = transform.rotation;
    let rotation = if x == 0.0 || y == 0.0 {
        Rotation::from_degrees(x, y, z)
    } else {
        Rotation::from_degrees(0.0, y, z).then(Rotation::from_degrees(x, 0.0, 0.0).quat())
    };
    Transform { position: transform.position.into(), rotation, scale: transform.scale.into() }
}
