//! Input recordings and their text format, for deterministic replay.

use std::{collections::BTreeMap, fmt, str::FromStr};

use caffeine_assets::{FormatError, detect_conflict_marker, strip_zero_fraction};

use super::{Input, InputChange};
use crate::{components::settings::ProjectSettings, project::input_action::Action};

/// The input of a run, from which the run can be replayed exactly.
///
/// ```text
/// seed 42
/// rate 60
/// ticks 120
/// # TICK ACTION VALUE
/// 0 move_x 1
/// 30 jump 1
/// 31 jump 0
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// The run's seed.
    pub seed: u64,
    /// The tick rate of the first scene, if the recording specifies it.
    pub rate: Option<u32>,
    /// The length in ticks.
    pub ticks: u64,
    /// The changes that arrive in each tick. The first tick is 0.
    pub changes: BTreeMap<u64, Vec<InputChange>>,
}

impl Recording {
    /// Parses a recording. Fails if it has neither a `ticks` line nor an input change, on a
    /// malformed line, or on an action that is not in `actions`.
    pub fn parse(text: &str, actions: &BTreeMap<String, Action>) -> Result<Self, FormatError> {
        Self::parse_with_tick_limit(text, actions, None)
    }

    /// Like [`parse`](Self::parse), but `tick_limit` is the length of a recording that has only
    /// `seed` and `rate` lines.
    pub(crate) fn parse_with_tick_limit(
        text: &str,
        actions: &BTreeMap<String, Action>,
        tick_limit: Option<u64>,
    ) -> Result<Self, FormatError> {
        let mut recording = Self::default();
        let mut ticks = None;
        let mut is_empty = true;
        for (line, line_number) in
            text.split("\r\n").flat_map(|line| line.split(['\n', '\r'])).zip(1..)
        {
            let line = line.split('#').next().unwrap_or_default().trim();
            is_empty &= line.is_empty();
            let result = recording.parse_line(line, actions, &mut ticks);
            result.map_err(|cause| FormatError::at(format_args!("line {line_number}"), cause))?;
        }
        if is_empty {
            return Err(FormatError::new(
                "the recording is empty; expected a line such as `ticks 60` or `0 jump 1`",
            ));
        }
        let default_tick_count =
            recording.changes.keys().next_back().map(|last| last.saturating_add(1));
        let ticks = ticks.or(default_tick_count).or(tick_limit).ok_or_else(|| {
            FormatError::new(
                "the recording has no length; add a line such as `ticks 60` or `0 jump 1`, or pass --ticks",
            )
        })?;
        Ok(Self { ticks, ..recording })
    }

    /// Returns the changes that arrive in `tick`.
    pub fn get_changes(&self, tick: u64) -> &[InputChange] {
        self.changes.get(&tick).map_or(&[], Vec::as_slice)
    }

    /// Appends a tick with these `changes`.
    pub fn push(&mut self, changes: &[InputChange]) {
        if !changes.is_empty() {
            self.changes.insert(self.ticks, changes.to_vec());
        }
        self.ticks += 1;
    }

    fn parse_line(
        &mut self,
        line: &str,
        actions: &BTreeMap<String, Action>,
        ticks: &mut Option<u64>,
    ) -> Result<(), String> {
        let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (&first.to_ascii_lowercase()[..], rest.trim()) {
            ("", _) => {}
            ("seed", seed) => self.seed = parse_unsigned(seed)?,
            ("ticks", count) => *ticks = Some(parse_unsigned(count)?),
            ("rate", rate) => {
                let rate = parse_unsigned(rate)?;
                let rates = ProjectSettings::TICK_RATES;
                if !rates.contains(&rate) {
                    return Err(format!(
                        "the rate must be {} to {}, found {rate}",
                        rates.start(),
                        rates.end()
                    ));
                }
                self.rate = Some(rate);
            }
            ("preload", rest) => {
                let (tick, value) =
                    rest.split_once(char::is_whitespace).ok_or("expected preload TICK PROGRESS")?;
                let change =
                    InputChange::new(Input::PRELOAD_PROGRESS, parse_progress(value.trim())?);
                self.changes.entry(parse_unsigned(tick)?).or_default().push(change);
            }
            ("scale", rest) => {
                let (tick, value) =
                    rest.split_once(char::is_whitespace).ok_or("expected scale TICK FACTOR")?;
                let change =
                    InputChange::new(Input::SCALE_FACTOR, parse_scale_factor(value.trim())?);
                self.changes.entry(parse_unsigned(tick)?).or_default().push(change);
            }
            _ if let Some(cause) = detect_conflict_marker(line) => return Err(cause.into()),
            (tick, rest) => {
                let (action, value) = (rest.rsplit_once(char::is_whitespace))
                    .ok_or("expected TICK ACTION VALUE, or seed, rate or ticks and a number")?;
                let change = parse_change(action.trim(), value, actions)?;
                self.changes.entry(parse_unsigned(tick)?).or_default().push(change);
            }
        }
        Ok(())
    }
}

fn parse_change(
    action: &str,
    value: &str,
    actions: &BTreeMap<String, Action>,
) -> Result<InputChange, String> {
    let number = value.parse().ok().filter(|number: &f32| number.is_finite());
    let number = number.ok_or_else(|| format!("{value:?} is not a number"))?;
    match actions.get(action) {
        _ if Input::RESERVED_NAMES.contains(&action) => {}
        None => return Err(Action::format_unknown_error(action, actions)),
        Some(_) if number.abs() > 1.0 => {
            return Err(format!("the value of {action:?} must be from -1 to 1, found {value}"));
        }
        Some(_) => {}
    }
    Ok(InputChange::new(action, number))
}

fn parse_progress(text: &str) -> Result<f32, String> {
    let progress = text.parse().ok().filter(|progress| (0.0..=1.0).contains(progress));
    progress.ok_or_else(|| format!("the preload progress must be from 0 to 1, found {text}"))
}

fn parse_scale_factor(text: &str) -> Result<f32, String> {
    let factors = Input::SCALE_FACTORS;
    text.parse().ok().filter(|factor| factors.contains(factor)).ok_or_else(|| {
        format!("the scale factor must be {} to {}, found {text}", factors.start(), factors.end())
    })
}

fn parse_unsigned<T: FromStr>(text: &str) -> Result<T, String> {
    strip_zero_fraction(text).parse().map_err(|_| format!("{text:?} is not a non-negative integer"))
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seed {}", self.seed)?;
        if let Some(rate) = self.rate {
            writeln!(f, "rate {rate}")?;
        }
        writeln!(f, "ticks {}", self.ticks)?;
        for (tick, changes) in &self.changes {
            for InputChange { action, value } in changes {
                match action.as_str() {
                    Input::PRELOAD_PROGRESS => writeln!(f, "preload {tick} {value}")?,
                    Input::SCALE_FACTOR => writeln!(f, "scale {tick} {value}")?,
                    _ => writeln!(f, "{tick} {action} {value}")?,
                }
            }
        }
        Ok(())
    }
}
