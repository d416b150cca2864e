//! Tests of the layering of the crates, and of the module groups within each crate.

use std::{path::Path, process::Command};

use proc_macro2::{TokenStream, TokenTree};

/// Each crate may import only those before it.
const LAYERS: [&str; 9] = [
    "caffeine-math",
    "caffeine-ecs-derive",
    "caffeine-ecs",
    "caffeine-render",
    "caffeine-assets",
    "caffeine-scene",
    "caffeine-editor",
    "caffeine-studio",
    "caffeine-benches",
];

/// Libraries that only one crate may import.
const EXCLUSIVE_DEPENDENCIES: [(&str, &str); 8] = [
    ("rlua", "caffeine-scene"),
    ("kira", "caffeine-scene"),
    ("cosmic-text", "caffeine-render"),
    ("nalgebra", "caffeine-math"),
    ("legion", "caffeine-ecs"),
    ("image", "caffeine-assets"),
    ("obj-rs", "caffeine-assets"),
    ("imgui", "caffeine-editor"),
];

/// The top-level modules of each layered crate. A group may import only those before it.
const GROUPS: [(&str, &str); 3] = [
    ("caffeine-render", "gpu spatial texture camera draw2d draw3d ui post overlay frame"),
    ("caffeine-scene", "components document project runtime script plugins player tools"),
    ("caffeine-editor", "gui document play previews context commands panels workspace app testing"),
];

#[test]
fn each_crate_imports_only_those_below_it() {
    let metadata = crate::run_command(Command::new(env!("CARGO")).args([
        "metadata",
        "--no-deps",
        "--format-version=1",
    ]));
    let metadata: serde_json::Value = metadata.assert_success().parse().unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let find_layer = |name| LAYERS.iter().position(|layer| *layer == name);
    assert_eq!(packages.len(), LAYERS.len());
    for package in packages {
        let name = package["name"].as_str().unwrap();
        for dependency in package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .map(|dependency| dependency["name"].as_str().unwrap())
        {
            assert!(
                find_layer(dependency) < Some(find_layer(name).unwrap()),
                "{name} imports {dependency}"
            );
            assert!(
                EXCLUSIVE_DEPENDENCIES
                    .iter()
                    .all(|&(library, owner)| library != dependency || owner == name),
                "{name} imports {dependency}"
            );
        }
    }
}

#[test]
fn each_group_imports_only_those_before_it() {
    let mut violations = Vec::new();
    for (crate_name, groups) in GROUPS {
        let groups: Vec<_> = groups.split(' ').collect();
        let source_directory =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(crate_name).join("src");
        for entry in walkdir::WalkDir::new(&source_directory) {
            let file = entry.unwrap().into_path();
            let relative_path = file.strip_prefix(&source_directory).unwrap();
            if file.extension() != Some("rs".as_ref()) || relative_path == Path::new("lib.rs") {
                continue;
            }
            let module_path = relative_path.with_extension("");
            let module: Vec<_> = module_path.iter().filter(|name| *name != "mod").collect();
            let group_index = groups.iter().position(|group| module[0] == *group);
            let group_index = group_index.unwrap_or_else(|| panic!("{file:?} is in no group"));
            let tokens = std::fs::read_to_string(&file).unwrap().parse().unwrap();
            for name in collect_root_imports(tokens, module.len()) {
                if !groups[..=group_index].contains(&name.as_str()) {
                    violations.push(format!("{crate_name}: {relative_path:?} uses crate::{name}"));
                }
            }
        }
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn root_imports_are_found_in_every_form_of_path() {
    let source = "
        use crate::{gpu::{Device, Target}, Reexport};
        use super::{sibling, super::frame::Renderer};
        pub(crate) fn run() { crate::ui::draw(super::super::post::PASS, super::local()); }
    ";
    let imports = collect_root_imports(source.parse().unwrap(), 2);
    assert_eq!(imports, ["gpu", "Reexport", "frame", "ui", "post"]);
}

/// Returns the first segment of each path in `tokens` that goes through the crate root, for a module
/// that is `module_depth` levels below the root.
fn collect_root_imports(tokens: TokenStream, module_depth: usize) -> Vec<String> {
    let mut imports = Vec::new();
    visit_paths(tokens, module_depth, module_depth, &mut imports);
    imports
}

/// `prefix_depth` is the depth of the module that the paths in `tokens` start from.
fn visit_paths(
    tokens: TokenStream,
    prefix_depth: usize,
    module_depth: usize,
    imports: &mut Vec<String>,
) {
    let mut depth = prefix_depth;
    for token in tokens {
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {}
            TokenTree::Punct(punct) if punct.as_char() == '*' && depth == 0 => {
                imports.push("*".into())
            }
            TokenTree::Ident(name) if name == "crate" => depth = 0,
            TokenTree::Ident(name) if name == "super" => depth = depth.saturating_sub(1),
            TokenTree::Ident(name) => {
                if depth == 0 {
                    imports.push(name.to_string());
                }
                depth = module_depth;
            }
            TokenTree::Group(group) => {
                visit_paths(group.stream(), depth, module_depth, imports);
                depth = module_depth;
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => depth = prefix_depth,
        }
    }
}
