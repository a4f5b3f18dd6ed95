//! Copies the cells of a table, which are mostly a few bytes long.

/// Up to this length, a copy of fixed size and a step back beat a call to `memcpy`.
pub const SHORT_BYTES: usize = 16;

/// Appends `source[start..end]`.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, source: &[u8], start: usize, end: usize) {
    match source[start..].first_chunk::<SHORT_BYTES>() {
        Some(chunk) if end - start <= SHORT_BYTES => {
            let length = out.len() + end - start;
            out.extend_from_slice(chunk);
            out.truncate(length);
        }
        _ => out.extend_from_slice(&source[start..end]),
    }
}
