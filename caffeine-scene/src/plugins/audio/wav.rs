//! Normalizes the header of a WAV file.
//!
//! symphonia rejects files that other players accept: placeholder lengths from a pipe, a wrong RIFF
//! length, malformed metadata, RF64, and format chunks of unusual lengths. So it is given only a
//! canonical header and the sample data.

use std::ops::Range;

use caffeine_assets::FormatError;

/// A writer that cannot seek declares a data length of at least this, or else 0.
const MIN_PLACEHOLDER_LENGTH: usize = 0x7fff_0000;

const FORMAT_PCM: u16 = 0x01;
const FORMAT_MS_ADPCM: u16 = 0x02;
const FORMAT_FLOAT: u16 = 0x03;
const FORMAT_A_LAW: u16 = 0x06;
const FORMAT_MU_LAW: u16 = 0x07;
const FORMAT_IMA_ADPCM: u16 = 0x11;
const FORMAT_MP3: u16 = 0x55;
const FORMAT_EXTENSIBLE: u16 = 0xfffe;

/// The parts of a canonical WAV file: `header`, the `data` range of the original file, and then
/// `padding_length` zero bytes.
pub(super) struct NormalizedWav {
    pub(super) header: Vec<u8>,
    pub(super) data: Range<usize>,
    /// Completes the last ADPCM block, which symphonia would otherwise discard.
    pub(super) padding_length: usize,
    /// The frame count of ADPCM data, without the padding of its last block.
    pub(super) frame_count: Option<u64>,
}

#[derive(Default)]
struct WavChunks<'a> {
    format: Option<&'a [u8]>,
    /// It extends past the end of a truncated file.
    data: Option<Range<usize>>,
    fact_frame_count: Option<u32>,
}

pub(super) fn is_wav(file: &[u8]) -> bool {
    matches!(file.first_chunk(), Some(b"RIFF" | b"RF64" | b"BW64"))
        && file.get(8..12) == Some(b"WAVE")
}

pub(super) fn normalize_wav(file: &[u8]) -> Result<NormalizedWav, FormatError> {
    let chunks = find_chunks(file);
    let create_missing_error = |name| {
        FormatError::new(format_args!(
            "invalid sound: the file is truncated, or has no `{name}` chunk"
        ))
    };
    let format = chunks.format.filter(|format| format.len() >= 16);
    let format = normalize_format(format.ok_or_else(|| create_missing_error("fmt"))?)?;
    let data = chunks.data.ok_or_else(|| create_missing_error("data"))?;

    let block_length = usize::from(read_u16(&format, 12).unwrap_or(0)).max(1);
    let frame_count = count_adpcm_frames(&format, data.len(), chunks.fact_frame_count);
    let padding_length = match frame_count {
        Some(_) if data.end <= file.len() => data.len().next_multiple_of(block_length) - data.len(),
        _ => 0,
    };
    let header = [
        &b"RIFF\xff\xff\xff\xffWAVEfmt "[..],
        &(format.len() as u32).to_le_bytes(),
        &format,
        b"data",
        &((data.len() + padding_length) as u32).to_le_bytes(),
    ]
    .concat();
    let data = data.start..data.end.min(file.len());
    Ok(NormalizedWav { header, data, padding_length, frame_count })
}

fn find_chunks(file: &[u8]) -> WavChunks<'_> {
    let has_valid_riff_length =
        read_u32(file, 4).is_some_and(|length| length as usize == file.len() - 8);
    let mut chunks = WavChunks::default();
    let mut rf64_data_length = None;
    let mut offset = 12;
    while let Some(length) = read_u32(file, offset + 4) {
        let start = offset + 8;
        let mut length = length as usize;
        let remaining = &file[start..];
        match &file[offset..offset + 4] {
            b"fmt " => chunks.format = chunks.format.or(remaining.get(..length)),
            b"fact" => chunks.fact_frame_count = read_u32(remaining, 0),
            b"ds64" => rf64_data_length = read_u32(remaining, 8),
            b"data" if chunks.data.is_none() => {
                length = rf64_data_length.map_or(length, |length| length as usize);
                if length >= MIN_PLACEHOLDER_LENGTH || length == 0 && !has_valid_riff_length {
                    length = remaining.len();
                }
                chunks.data = Some(start..start + length);
            }
            _ => {}
        }
        if length > remaining.len() {
            break;
        }
        // Some writers omit the zero byte that pads a chunk of odd length.
        offset = start + length + usize::from(length % 2 == 1 && remaining.get(length) == Some(&0));
    }
    chunks
}

/// Returns the shortest format chunk that is equivalent to `format`, which has at least 16 bytes.
fn normalize_format(format: &[u8]) -> Result<Vec<u8>, FormatError> {
    let tag = match read_u16(format, 0) {
        // The sub-format's GUID starts with the plain tag.
        Some(FORMAT_EXTENSIBLE) => read_u16(format, 24),
        tag => tag,
    };
    let tag = tag.unwrap_or(FORMAT_EXTENSIBLE);
    // Samples of 12 or 20 bits are left-aligned in whole bytes.
    let bits_per_sample = read_u16(format, 14).unwrap_or(0).saturating_add(7) & !7;
    let plain = [&tag.to_le_bytes()[..], &format[2..14], &bits_per_sample.to_le_bytes()].concat();
    let codec = match tag {
        FORMAT_PCM | FORMAT_FLOAT => return Ok(plain),
        FORMAT_A_LAW | FORMAT_MU_LAW => return Ok([&plain[..], &[0; 2]].concat()),
        FORMAT_IMA_ADPCM => return Ok([&format[..16], &[2, 0, 0, 0]].concat()),
        FORMAT_MS_ADPCM => return Ok([&format[..16], &[32, 0], &[0; 32]].concat()),
        FORMAT_MP3 => "MP3 in WAV".into(),
        _ => format!("WAV with format tag {tag:#06x}"),
    };
    Err(create_unsupported_format_error(codec))
}

/// Returns the frame count of `data_length` bytes, or `None` if `format` is not ADPCM.
fn count_adpcm_frames(format: &[u8], data_length: usize, declared: Option<u32>) -> Option<u64> {
    // The length of one channel's block header, and the number of samples in it.
    let (header_length, header_frame_count) = match read_u16(format, 0)? {
        FORMAT_MS_ADPCM => (7, 2),
        FORMAT_IMA_ADPCM => (4, 1),
        _ => return None,
    };
    let channel_count = u64::from(read_u16(format, 2)?).max(1);
    let block_length = u64::from(read_u16(format, 12)?).max(1);
    let count_block_frames = |length: u64| {
        let nibble_bytes = length.checked_sub(header_length * channel_count);
        nibble_bytes.map_or(0, |bytes| bytes * 2 / channel_count + header_frame_count)
    };
    let frames_per_block = count_block_frames(block_length);
    let stored_count = data_length as u64 / block_length * frames_per_block
        + count_block_frames(data_length as u64 % block_length);
    // Encoders also write wrong `fact` chunks, so one may trim only the last block.
    let is_in_last_block =
        |count: &u64| *count <= stored_count && stored_count - *count < frames_per_block;
    Some(declared.map(u64::from).filter(is_in_last_block).unwrap_or(stored_count))
}

pub(super) fn create_unsupported_format_error(format: impl std::fmt::Display) -> FormatError {
    FormatError::new(format_args!(
        "unsupported sound format: {format}; convert the file to PCM in WAV or Vorbis in OGG"
    ))
}

fn read_u16(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn read_u32(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
