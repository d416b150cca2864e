//! Writes an exported game's executable and data file, replacing only the files of an earlier
//! export.

use std::{
    env::consts::EXE_SUFFIX,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use caffeine_assets::{
    ContentHash, FileError, FileHistory, WriteCause, check_file_name, read_file, read_player_hash,
};
use tempfile::NamedTempFile;

use super::get_data_file_path;

pub(super) struct ExportDestination {
    output_directory: PathBuf,
    pub(super) executable: PathBuf,
    pub(super) data: PathBuf,
}

impl ExportDestination {
    /// Derives the file names from `game`, dropping characters that are invalid in a file name.
    pub(super) fn new(output_directory: &Path, game: &str) -> Self {
        let is_valid = |character: &char| check_file_name(&format!("a{character}a")).is_ok();
        let name: String = game.chars().filter(is_valid).take(60).collect();
        let name = Some(name.trim_matches(['.', ' '])).filter(|name| check_file_name(name).is_ok());
        let executable = output_directory.join(format!("{}{EXE_SUFFIX}", name.unwrap_or("Game")));
        Self {
            output_directory: output_directory.to_owned(),
            data: get_data_file_path(&executable),
            executable,
        }
    }

    /// Fails if either path holds anything other than an earlier export or a file with the hash
    /// `player`.
    pub(super) fn check_replaceable(&self, player: ContentHash) -> Result<(), FileError> {
        let is_file =
            |path: &Path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let previous_player_hash =
            is_file(&self.data).then(|| read_player_hash(&self.data)).flatten();
        let is_replaceable = |bytes: Vec<u8>| {
            let hash = ContentHash::from_bytes(&bytes);
            hash == player || Some(hash) == previous_player_hash
        };
        let targets = [
            (&self.data, previous_player_hash.is_some()),
            (
                &self.executable,
                is_file(&self.executable) && read_file(&self.executable).is_ok_and(is_replaceable),
            ),
        ];
        let cause = "cannot replace a file that no earlier export wrote; \
                     move it, or export to another directory";
        let blocked = targets
            .iter()
            .find(|(path, is_replaceable)| !is_replaceable && path.symlink_metadata().is_ok());
        blocked.map_or(Ok(()), |(path, _)| Err(FileError::new(path, cause)))
    }

    /// Writes both files under temporary names, and then renames them. The files that they replace
    /// go to `history`, since the output directory is shipped.
    pub(super) fn write_files(
        &self,
        player: &[u8],
        player_hash: ContentHash,
        history: &FileHistory,
        write_data: impl FnOnce(&File) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let to_file_error = FileError::io(&self.output_directory, "write the exported game");
        fs::create_dir_all(&self.output_directory).map_err(to_file_error)?;
        let data = self.create_temporary_file(0o666).map_err(to_file_error)?;
        write_data(data.as_file())?;
        let mut executable = self.create_temporary_file(0o777).map_err(to_file_error)?;
        executable.write_all(player).map_err(to_file_error)?;
        data.as_file().sync_all().and(executable.as_file().sync_all()).map_err(to_file_error)?;
        // Checked again, since packing a large game takes a while.
        self.check_replaceable(player_hash)?;
        history.keep_version(&self.executable, executable.path(), WriteCause::Export)?;
        history.keep_version(&self.data, data.path(), WriteCause::Export)?;
        // The executable goes first, because it is the one that Windows locks while the game runs.
        for (staged, path) in [(executable, &self.executable), (data, &self.data)] {
            let replaced = staged.into_temp_path().persist(path);
            replaced.map_err(|failure| FileError::io(path, "replace the file")(failure.error))?;
        }
        Ok(())
    }

    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
    fn create_temporary_file(&self, mode: u32) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        builder.prefix(".export.").suffix(".tmp").tempfile_in(&self.output_directory)
    }
}
