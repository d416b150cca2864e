//! [`AssetCache`], which loads assets on the calling thread and keeps them until they change.

use std::{
    any::{Any, TypeId},
    rc::Rc,
    sync::{Arc, Weak},
};

use foldhash::HashMap;

use super::{
    AssetLoader, LoadContext,
    dependencies::{Dependencies, ResolvedDependencies},
};
use crate::{AssetId, catalog::Catalog, diagnostic::FileError, reader::AssetReader};

/// Loaded assets, by id and loader.
#[derive(Default)]
pub struct AssetCache(HashMap<(AssetId, TypeId), CacheEntry>);

struct CacheEntry {
    result: Result<Rc<dyn Any>, FileError>,
    dependencies: ResolvedDependencies,
    /// The catalog that `dependencies` was last compared with.
    catalog: Weak<Catalog>,
}

impl AssetCache {
    /// Returns asset `id`, loading it first if it is not cached or if `reader` has newer files.
    ///
    /// If a reload fails, the last good version is returned, and `report_error` is called once.
    pub fn load<L: AssetLoader>(
        &mut self,
        reader: &AssetReader,
        id: AssetId,
        report_error: impl FnOnce(FileError),
    ) -> Result<Rc<L::Output>, FileError> {
        let key = (id, TypeId::of::<L>());
        let catalog = reader.shared_catalog();
        if !self.0.get_mut(&key).is_some_and(|entry| entry.revalidate(catalog)) {
            let mut dependencies = Dependencies::default();
            let loaded = LoadContext::run_loader::<L>(reader, id, &mut dependencies);
            let last_version = self.0.remove(&key).and_then(|entry| entry.result.ok());
            let result = match (loaded, last_version) {
                (Ok(asset), _) => Ok(Rc::new(asset) as Rc<dyn Any>),
                (Err(error), Some(last_version)) => {
                    report_error(error);
                    Ok(last_version)
                }
                (Err(error), None) => Err(error),
            };
            let dependencies = dependencies.resolve(catalog);
            self.0
                .insert(key, CacheEntry { result, dependencies, catalog: Arc::downgrade(catalog) });
        }
        let asset = self.0[&key].result.clone()?;
        Ok(asset.downcast().expect("the key has the loader's type id"))
    }
}

impl CacheEntry {
    /// Returns whether the entry is up to date with `catalog`.
    fn revalidate(&mut self, catalog: &Arc<Catalog>) -> bool {
        if self.catalog.as_ptr() == Arc::as_ptr(catalog) {
            return true;
        }
        self.catalog = Arc::downgrade(catalog);
        self.dependencies.is_up_to_date(catalog)
    }
}
