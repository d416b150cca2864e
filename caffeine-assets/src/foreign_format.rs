//! Names the file formats that Caffeine does not read, for error messages.

use crate::project_path::split_extension;

const IMAGE: &str = "convert it to PNG or JPEG";
const SOUND: &str = "convert it to WAV or Ogg Vorbis";
const MODEL: &str = "export it as glTF or OBJ";
const FONT: &str = "convert it to TTF or OTF";

struct ForeignFormat {
    name: &'static str,
    extensions: &'static [&'static str],
    /// Byte strings, each of which identifies the format at its offset.
    signatures: &'static [(usize, &'static [u8])],
    remedy: &'static str,
}

const fn define_format(
    name: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [(usize, &'static [u8])],
    remedy: &'static str,
) -> ForeignFormat {
    ForeignFormat { name, extensions, signatures, remedy }
}

const FORMATS: &[ForeignFormat] = &[
    define_format("GIF", &["gif"], &[(0, b"GIF87a"), (0, b"GIF89a")], IMAGE),
    define_format("WebP", &["webp"], &[(8, b"WEBPVP8")], IMAGE),
    define_format("BMP", &["bmp"], &[(6, b"\0\0\0\0\x36\0\0\0\x28\0\0\0")], IMAGE),
    define_format("TIFF", &["tif", "tiff"], &[(0, b"II*\0"), (0, b"MM\0*")], IMAGE),
    define_format("AVIF", &["avif"], &[(4, b"ftypavif")], IMAGE),
    define_format("HEIF", &["heic", "heif"], &[(4, b"ftypheic"), (4, b"ftypmif1")], IMAGE),
    define_format("DDS", &["dds"], &[(0, b"DDS |")], IMAGE),
    define_format("KTX", &["ktx", "ktx2"], &[(0, b"\xabKTX")], IMAGE),
    define_format("OpenEXR", &["exr"], &[(0, b"\x76\x2f\x31\x01")], IMAGE),
    define_format("Radiance HDR", &["hdr"], &[(0, b"#?RADIANCE")], IMAGE),
    define_format("Photoshop", &["psd"], &[(0, b"8BPS")], IMAGE),
    define_format("GIMP", &["xcf"], &[(0, b"gimp xcf")], IMAGE),
    define_format("SVG", &["svg"], &[(0, b"<svg")], IMAGE),
    define_format("Aseprite", &["ase", "aseprite"], &[], IMAGE),
    define_format("Krita", &["kra"], &[], IMAGE),
    define_format("TGA", &["tga"], &[], IMAGE),
    // The sound decoder recognizes these by their content itself.
    define_format("MP3", &["mp3"], &[], SOUND),
    define_format("FLAC", &["flac"], &[], SOUND),
    define_format("Opus", &["opus"], &[], SOUND),
    define_format("AAC", &["aac", "m4a"], &[], SOUND),
    define_format("AIFF", &["aif", "aiff", "aifc"], &[], SOUND),
    define_format("MIDI", &["mid", "midi"], &[], SOUND),
    define_format("WMA", &["wma"], &[], SOUND),
    define_format("tracker module", &["mod", "xm", "it", "s3m"], &[], SOUND),
    define_format("FBX", &["fbx"], &[], MODEL),
    define_format("Blender", &["blend"], &[], MODEL),
    define_format("COLLADA", &["dae"], &[], MODEL),
    define_format("STL", &["stl"], &[], MODEL),
    define_format("PLY", &["ply"], &[], MODEL),
    define_format("3DS", &["3ds"], &[], MODEL),
    define_format("USD", &["usd", "usda", "usdc", "usdz"], &[], MODEL),
    define_format("WOFF", &["woff"], &[(0, b"wOFF")], FONT),
    define_format("WOFF2", &["woff2"], &[(0, b"wOF2")], FONT),
    define_format("BMFont", &["fnt"], &[], FONT),
];

impl ForeignFormat {
    fn describe(&self) -> String {
        format!("Caffeine does not read the {} format; {}", self.name, self.remedy)
    }
}

/// Explains why the file `name`, whose type is [`Unknown`](crate::AssetType::Unknown), cannot be
/// loaded. Returns `None` if its extension is missing or is not the reason.
pub fn describe_unsupported_file(name: &str) -> Option<String> {
    let extension = split_extension(name).1.strip_prefix('.')?.to_ascii_lowercase();
    match FORMATS.iter().find(|format| format.extensions.contains(&extension.as_str())) {
        Some(format) => Some(format.describe()),
        None => (crate::AssetType::from_name(name) == Some(crate::AssetType::Unknown))
            .then(|| format!("Caffeine does not read .{extension} files")),
    }
}

/// Explains why `bytes` cannot be loaded, if they have the signature of a format that Caffeine does
/// not read. That is the case for an image or a font with a wrong extension.
pub fn describe_unsupported_content(bytes: &[u8]) -> Option<String> {
    let has_signature = |&(offset, signature): &(usize, &[u8])| {
        bytes.get(offset..).is_some_and(|rest| rest.starts_with(signature))
    };
    let format = FORMATS.iter().find(|format| format.signatures.iter().any(has_signature));
    format.map(ForeignFormat::describe)
}
