//! Converts a Lumin asset registry, preserving the asset ids.

use caffeine_assets::{
    AssetId, AssetRecord, AssetRegistry, AssetType, FileError, FormatError, ProjectPath, read_file,
};
use foldhash::HashMap;

use super::{
    LuminImport,
    format::{self, LuminAssetRecord},
};
use crate::tools::import::builder::hash_fnv1a;

const LUMIN_REGISTRY_PATH: &str = ".lumin/AssetRegistry.json";

/// The new project's registry. Its first scan adds the fingerprints.
pub(super) struct ImportedAssets<'a> {
    pub(super) registry: AssetRegistry,
    ids_by_path: HashMap<ProjectPath, AssetId>,
    /// Keyed by case-folded path.
    files_by_folded_path: HashMap<String, Vec<&'a ProjectPath>>,
}

impl<'a> ImportedAssets<'a> {
    pub(super) fn read(
        import: &mut LuminImport,
        content_directory: &str,
        files: &'a [ProjectPath],
    ) -> Result<Self, FileError> {
        let file = import.source.join(LUMIN_REGISTRY_PATH);
        let format::LuminRegistry { assets: records } = if file.exists() {
            format::read_json(&file, 2)?
        } else {
            import
                .warn(&file, [FormatError::new("the registry is missing, so assets get new ids")]);
            format::LuminRegistry::default()
        };
        let mut assets = Self {
            registry: AssetRegistry::default(),
            ids_by_path: HashMap::default(),
            files_by_folded_path: group_paths(files, ProjectPath::to_case_folded),
        };
        let mut missing_records = Vec::new();
        for record in records {
            let find_in_content_directory = || {
                assets.find_file(&format!("./{content_directory}/{}", record.path).parse().ok()?)
            };
            if assets.registry.records.contains_key(&record.id) {
                let cause = format_args!("the id {} is used twice; the first is kept", record.id);
                import.warn(&file, [FormatError::at(&record.path, cause)]);
            } else if let Some(path) =
                assets.find_file(&record.path).or_else(find_in_content_directory)
            {
                assets.insert_record(record.id, record.kind, path.clone());
            } else {
                missing_records.push(record);
            }
        }
        let get_file_size =
            |path: &ProjectPath| Some(path.to_disk_path(import.source).metadata().ok()?.len());
        let by_size = group_paths(files, get_file_size);
        for LuminAssetRecord { id, kind, path, fingerprint } in missing_records {
            let moved_path = fingerprint.and_then(|fingerprint| {
                assets.find_unique_match(
                    import,
                    by_size.get(&Some(fingerprint.size))?,
                    &fingerprint.hash,
                )
            });
            if moved_path.is_none() {
                let cause = "the file is missing; its id is kept, in case it is restored";
                import.warn(&path.to_disk_path(import.source), [FormatError::new(cause)]);
            }
            assets.insert_record(id, kind, moved_path.cloned().unwrap_or(path));
        }
        Ok(assets)
    }

    /// Returns the id of the texture at the path `reference`. A missing texture also gets an id, so
    /// that it can be relinked.
    pub(super) fn resolve_texture(&mut self, reference: &str) -> Result<AssetId, FormatError> {
        let reference: ProjectPath = reference.parse()?;
        let path = self.find_file(&reference).unwrap_or(&reference);
        Ok(self.ids_by_path.get(path).copied().unwrap_or_else(|| {
            let halves = ["", "/"]
                .map(|suffix| u128::from(hash_fnv1a(format!("{path}{suffix}").as_bytes())));
            let id = AssetId::from_bits(halves[0] << 64 | halves[1]);
            self.insert_record(id, AssetType::Texture, path.clone());
            id
        }))
    }

    fn find_file(&self, path: &ProjectPath) -> Option<&'a ProjectPath> {
        path.find_in(self.files_by_folded_path.get(&path.to_case_folded())?.iter().copied())
    }

    /// Returns the only one of `files` that has no id and has this `hash`, and so is the moved
    /// asset.
    fn find_unique_match(
        &self,
        import: &LuminImport,
        files: &[&'a ProjectPath],
        hash: &str,
    ) -> Option<&'a ProjectPath> {
        let hash = u64::from_str_radix(hash.trim_start_matches("0x"), 16).ok()?;
        let mut matches = files.iter().filter(|path| {
            !self.ids_by_path.contains_key(path)
                && read_file(&path.to_disk_path(import.source))
                    .is_ok_and(|bytes| hash_fnv1a(&bytes) == hash)
        });
        matches.next().copied().filter(|_| matches.next().is_none())
    }

    fn insert_record(&mut self, id: AssetId, kind: AssetType, path: ProjectPath) {
        self.ids_by_path.entry(path.clone()).or_insert(id);
        // A type that only Lumin has is not one that a game defines.
        let kind = if matches!(kind, AssetType::Custom(_)) { AssetType::Unknown } else { kind };
        self.registry.records.insert(id, AssetRecord { id, kind, path, fingerprint: None });
    }
}

fn group_paths<K: Eq + std::hash::Hash>(
    files: &[ProjectPath],
    key: impl Fn(&ProjectPath) -> K,
) -> HashMap<K, Vec<&ProjectPath>> {
    let mut groups = HashMap::<K, Vec<_>>::default();
    for path in files {
        groups.entry(key(path)).or_default().push(path);
    }
    groups
}
