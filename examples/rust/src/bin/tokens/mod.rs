//! Token ids from a text file.

use std::error::Error;
use std::fs;

use atenbind::{Device, Tensor};

/// One row for each line of the file, filled up to the longest with `padding`.
pub fn read(path: &str, padding: i64, device: Device) -> Result<Tensor, Box<dyn Error>> {
    let text = fs::read_to_string(path).map_err(|cause| format!("{path}: {cause}"))?;
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let longest = lines.iter().map(|line| line.split_whitespace().count()).max().ok_or(format!("{path} is empty"))?;
    let mut ids = vec![padding; lines.len() * longest];
    for (line, row) in lines.iter().zip(ids.chunks_mut(longest)) {
        for (word, id) in line.split_whitespace().zip(row) {
            *id = word.parse::<u32>().map_err(|_| format!("{path}: {word:?} is not a token id"))?.into();
        }
    }
    Ok(Tensor::from_slice(&ids, &[lines.len() as i64, longest as i64], device)?)
}
