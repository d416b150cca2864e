//! The JSON schema of Lumin's manifest, registry and scene files, with Lumin's default values.

use std::path::Path;

use caffeine_assets::{
    AssetId, AssetType, FileError, FormatError, ProjectPath, decode_text,
    describe_json_syntax_error, read_file,
};
use serde::{Deserialize, de::DeserializeOwned};

/// Keys that the schema does not define. They are reported as warnings.
pub(super) type UnknownKeys = serde_json::Map<String, serde_json::Value>;

/// Reads a JSON file whose `formatVersion` is at most `max_version`.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path, max_version: u8) -> Result<T, FileError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", expecting = "an object with a \"formatVersion\"")]
    struct Versioned {
        format_version: f64,
    }
    let parse = |text: &str| {
        let to_format_error = |error| describe_json_syntax_error(text, &error);
        let Versioned { format_version } = serde_json::from_str(text).map_err(to_format_error)?;
        if !(1..=max_version).any(|known| f64::from(known) == format_version) {
            let cause = format_args!("Lumin's format version {format_version} is unknown");
            return Err(FormatError::at("formatVersion", cause));
        }
        serde_json::from_str(text).map_err(to_format_error)
    };
    decode_text(&read_file(path)?)
        .and_then(|text| parse(&text))
        .map_err(|error| error.in_file(path))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LuminManifest {
    pub(super) name: Option<String>,
    pub(super) content_directory: Option<ProjectPath>,
    pub(super) default_scene: Option<ProjectPath>,
    #[serde(flatten)]
    pub(super) unknown_keys: UnknownKeys,
}

#[derive(Default, Deserialize)]
pub(super) struct LuminRegistry {
    #[serde(default)]
    pub(super) assets: Vec<LuminAssetRecord>,
}

#[derive(Deserialize)]
pub(super) struct LuminAssetRecord {
    pub(super) id: AssetId,
    #[serde(rename = "type")]
    pub(super) kind: AssetType,
    pub(super) path: ProjectPath,
    pub(super) fingerprint: Option<LuminFingerprint>,
}

#[derive(Deserialize)]
pub(super) struct LuminFingerprint {
    pub(super) size: u64,
    pub(super) hash: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LuminScene {
    pub(super) actors: Vec<Actor>,
    #[serde(default)]
    pub(super) camera: Camera,
    #[serde(default)]
    pub(super) environment: Environment,
    #[serde(default)]
    pub(super) project_settings: Settings,
    pub(super) render_settings: Option<Render>,
    #[serde(flatten)]
    pub(super) unknown_keys: UnknownKeys,
}

/// Declares structs whose fields all have defaults, and which collect unknown keys.
macro_rules! records {
    ($($name:ident { $($field:ident: $type:ty = $default:expr,)* })*) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(super) struct $name {
            $(pub(super) $field: $type,)*
            #[serde(flatten)]
            pub(super) unknown_keys: UnknownKeys,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* unknown_keys: UnknownKeys::new() }
            }
        }
    )*};
}

records! {
    Camera {
        position: [f32; 3] = [0.0, 1.25, 6.0],
        yaw: f32 = -90.0,
        pitch: f32 = 0.0,
    }
    Environment {
        sun_direction: [f32; 3] = [-0.45, -0.8, -0.35],
        sun_color: [f32; 3] = [1.0, 0.94, 0.82],
        illuminance_lux: f32 = 110_000.0,
        casts_shadows: bool = true,
    }
    Settings {
        logic_tick_hz: f32 = 60.0,
        render: Option<Render> = None,
    }
    Render {
        shadows: bool = true,
        exposure: f32 = 1.0,
    }
    Actor {
        id: Option<String> = None,
        name: String = "Actor".into(),
        transform: Transform = Transform::default(),
        mesh: Option<String> = None,
        mesh_part: Option<String> = None,
        material: Option<Material> = None,
        light: Option<Light> = None,
        scripts: Option<Vec<Script>> = None,
    }
    Transform {
        position: [f32; 3] = [0.0; 3],
        rotation: [f32; 3] = [0.0; 3],
        scale: [f32; 3] = [1.0; 3],
    }
    Material {
        albedo: [f32; 3] = [0.82, 0.68, 0.48],
        roughness: f32 = 0.45,
        metallic: f32 = 0.0,
        texture_scale: f32 = 1.0,
        surface_model: f32 = 0.0,
        shininess: Option<f32> = None,
        textures: Option<Textures> = None,
    }
    Textures {
        base_color: String = String::new(),
        normal: String = String::new(),
        roughness: String = String::new(),
        flip_normal_y: bool = true,
    }
    Light {
        r#type: String = "point".into(),
        enabled: bool = true,
        color: [f32; 3] = [1.0; 3],
        luminous_intensity_candela: f32 = 1000.0,
        range: f32 = 10.0,
        casts_shadows: bool = true,
        inner_cone_angle_degrees: f32 = 20.0,
        outer_cone_angle_degrees: f32 = 30.0,
    }
    Script {
        asset: String = String::new(),
        enabled: bool = true,
    }
}
