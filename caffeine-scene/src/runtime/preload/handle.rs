//! [`PreloadHandle`], through which a presenter takes part in a scene preload.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use caffeine_assets::LoadProgress;

use crate::document::asset_references::AssetReferences;

/// Passes the asset references of a [preloaded scene](crate::Level::preload_scene) to the presenter,
/// and the progress of their upload back. Clones share their state.
#[derive(Clone, Debug)]
pub struct PreloadHandle(Arc<Mutex<UploadStage>>);

#[derive(Debug)]
enum UploadStage {
    ReadingScene,
    AwaitingPresenter(AssetReferences),
    /// The fraction of the assets that have loaded or failed.
    Uploading(f32),
}

impl PreloadHandle {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(UploadStage::ReadingScene)))
    }

    /// Returns the assets to upload. It returns them once, after the scene has been read.
    pub fn take_references(&self) -> Option<AssetReferences> {
        let mut stage = self.lock_stage();
        let UploadStage::AwaitingPresenter(references) = &mut *stage else { return None };
        let references = std::mem::take(references);
        *stage = UploadStage::Uploading(0.0);
        Some(references)
    }

    /// Reports how many assets have loaded or failed. It is ignored until the references have been
    /// [taken](Self::take_references).
    pub fn report_progress(&self, LoadProgress { done, total }: LoadProgress) {
        if let UploadStage::Uploading(fraction) = &mut *self.lock_stage() {
            *fraction = fraction.max(if done < total { done as f32 / total as f32 } else { 1.0 });
        }
    }

    pub(super) fn publish_references(&self, references: AssetReferences) {
        *self.lock_stage() = UploadStage::AwaitingPresenter(references);
    }

    /// Returns `None` until references have been published.
    pub(super) fn get_upload_fraction(&self) -> Option<f32> {
        match *self.lock_stage() {
            UploadStage::ReadingScene => None,
            UploadStage::AwaitingPresenter(_) => Some(0.0),
            UploadStage::Uploading(fraction) => Some(fraction),
        }
    }

    fn lock_stage(&self) -> MutexGuard<'_, UploadStage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
