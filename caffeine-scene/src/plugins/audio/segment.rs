//! Opens the segments of a sound file: its WAV data, or each link of a chained OGG stream.

use std::{
    io::{self, Cursor, ErrorKind, Read},
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use caffeine_assets::FormatError;
use symphonia::core::{
    codecs::{CodecParameters, audio::AudioCodecParameters},
    errors::Error,
    formats::{FormatReader, TrackType},
    io::{MediaSource, MediaSourceStream, ReadOnlySource},
};

use super::wav::{create_unsupported_format_error, is_wav, normalize_wav};

const MAX_SAMPLE_RATE: u32 = 768_000;
const OGG_PAGE_HEADER_LENGTH: usize = 27;
const OGG_FIRST_PAGE_FLAG: u8 = 2;

/// The offset, signature and name of the sound formats that are recognized but not decoded.
const UNSUPPORTED_SIGNATURES: [(usize, &[u8], &str); 9] = [
    (0, b"ID3", "MP3"),
    (0, b"\xff\xfb", "MP3"),
    (0, b"\xff\xf3", "MP3"),
    (0, b"fLaC", "FLAC"),
    (0, b"FORM", "AIFF"),
    (4, b"ftyp", "MP4"),
    (28, b"OpusHead", "Opus in OGG"),
    (28, b"\x7fFLAC", "FLAC in OGG"),
    (28, b"Speex", "Speex in OGG"),
];

/// A part of a file that has one codec configuration.
pub(super) struct Segment {
    pub(super) container: Box<dyn FormatReader>,
    pub(super) parameters: AudioCodecParameters,
    pub(super) track_id: u32,
    pub(super) sample_rate: u32,
    /// The frame count in the segment's headers.
    pub(super) declared_frame_count: Option<u64>,
    /// The number of frames after which the decoded samples are only padding.
    pub(super) max_frame_count: Option<u64>,
    /// Whether an unexpected end of the data is the end of the sound, as in a recorded broadcast.
    pub(super) is_open_ended: bool,
    /// The offset of the next segment in the file.
    pub(super) next_offset: Option<usize>,
}

/// A shared range of a file's bytes.
struct FileSlice(Arc<[u8]>, Range<usize>);

impl AsRef<[u8]> for FileSlice {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl Segment {
    /// Opens the segment that starts at `offset` in `file`.
    pub(super) fn open(file: &Arc<[u8]>, offset: usize) -> Result<Self, FormatError> {
        let create_cursor = |range| Cursor::new(FileSlice(Arc::clone(file), range));
        if is_wav(file) {
            let wav = normalize_wav(file)?;
            let padding = io::repeat(0).take(wav.padding_length as u64);
            let source = Cursor::new(wav.header).chain(create_cursor(wav.data)).chain(padding);
            let segment = Self::probe(Box::new(ReadOnlySource::new(source)))?;
            return Ok(Self {
                declared_frame_count: wav.frame_count.or(segment.declared_frame_count),
                max_frame_count: wav.frame_count,
                ..segment
            });
        }
        let bytes = &file[offset..];
        let link_length = measure_ogg_link(bytes);
        let end = offset + link_length.unwrap_or(bytes.len());
        let format = UNSUPPORTED_SIGNATURES.iter().find(|(offset, signature, _)| {
            bytes.get(*offset..).is_some_and(|bytes| bytes.starts_with(signature))
        });
        // An OGG stream may follow an ID3 tag, so the signature is conclusive only after probing.
        let segment = Self::probe(Box::new(create_cursor(offset..end)));
        let segment = match (segment, format) {
            (Ok(segment), None | Some((0, ..))) => segment,
            (_, Some((.., name))) => return Err(create_unsupported_format_error(name)),
            (Err(error), None) if bytes.starts_with(b"OggS") => return Err(error),
            (Err(_), None) => {
                return Err(FormatError::new("invalid sound: expected a WAV or OGG file header"));
            }
        };
        Ok(Self {
            is_open_ended: segment.is_open_ended || link_length.is_some(),
            next_offset: (end < file.len()).then_some(end),
            ..segment
        })
    }

    fn probe(source: Box<dyn MediaSource>) -> Result<Self, FormatError> {
        let stream = MediaSourceStream::new(source, Default::default());
        let (hint, format, metadata) = Default::default();
        let container = catch_decoder_panic(|| {
            symphonia::default::get_probe().probe(&hint, stream, format, metadata)
        });
        let container = container.map_err(to_format_error)?;
        let track = container.default_track(TrackType::Audio);
        let Some((track, Some(CodecParameters::Audio(parameters)))) =
            track.map(|track| (track, &track.codec_params))
        else {
            return Err(FormatError::new("invalid sound: the file has no audio track"));
        };
        let sample_rate = parameters.sample_rate.unwrap_or(0);
        if !(1..=MAX_SAMPLE_RATE).contains(&sample_rate) {
            return Err(FormatError::new(format_args!(
                "invalid sound: the sample rate must be from 1 to {MAX_SAMPLE_RATE} Hz, but is {sample_rate}"
            )));
        }
        Ok(Self {
            parameters: parameters.clone(),
            track_id: track.id,
            sample_rate,
            declared_frame_count: track.num_frames,
            max_frame_count: None,
            is_open_ended: track.num_frames.is_none(),
            next_offset: None,
            container,
        })
    }
}

/// Returns the length of the first link in `bytes`, or `None` if it does not consist of whole OGG
/// pages. symphonia alone confuses links that have the same serial number.
fn measure_ogg_link(bytes: &[u8]) -> Option<usize> {
    let mut offset = 0;
    let mut has_later_page = false;
    while offset != bytes.len() {
        let page = bytes.get(offset..).filter(|page| page.starts_with(b"OggS"))?;
        let (header, rest) = page.split_first_chunk::<OGG_PAGE_HEADER_LENGTH>()?;
        // A link starts with the first pages of all of its multiplexed streams.
        let is_first_page = header[5] & OGG_FIRST_PAGE_FLAG != 0;
        if is_first_page && has_later_page {
            break;
        }
        has_later_page |= !is_first_page;
        let lacing_values = rest.get(..usize::from(header[26]))?;
        let body_length: usize = lacing_values.iter().copied().map(usize::from).sum();
        offset += header.len() + lacing_values.len() + body_length;
    }
    Some(offset)
}

/// Runs `decode`, and converts a panic to an error. The decoders panic on some corrupt files.
pub(super) fn catch_decoder_panic<T>(
    decode: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or(Err(Error::DecodeError("the decoder panicked on inconsistent data")))
}

pub(super) fn to_format_error(error: Error) -> FormatError {
    FormatError::new(match error {
        Error::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            "invalid sound: the file is truncated".into()
        }
        Error::Unsupported(feature) => return create_unsupported_format_error(feature),
        Error::DecodeError(cause) => format!("invalid sound: cannot decode the data: {cause}"),
        other => format!("invalid sound: cannot decode the data: {other}"),
    })
}
