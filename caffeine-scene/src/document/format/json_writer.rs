//! A JSON writer whose layout suits diffs: one field per line, with vectors inline.

use caffeine_assets::FormatError;
use caffeine_ecs::{EntityId, Value};

/// The JSON parser's recursion limit.
const MAX_DEPTH: usize = 127;

pub(super) struct JsonWriter {
    pub(super) text: Vec<u8>,
    depth: usize,
    /// Whether the list or object that is open has no item yet.
    is_empty: bool,
}

impl JsonWriter {
    /// Creates a writer at nesting level `depth`. `is_empty` is whether the enclosing list or
    /// object has no items yet.
    pub(super) fn new(depth: usize, is_empty: bool) -> Self {
        Self { text: Vec::new(), depth, is_empty }
    }

    #[inline]
    pub(super) fn open_bracket(&mut self, bracket: u8) {
        self.text.push(bracket);
        (self.depth, self.is_empty) = (self.depth + 1, true);
    }

    #[inline]
    pub(super) fn close_bracket(&mut self, bracket: u8) {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) {
            self.write_newline();
        }
        self.text.push(bracket);
    }

    /// Starts the next item of a list.
    #[inline]
    pub(super) fn begin_item(&mut self) {
        if !std::mem::take(&mut self.is_empty) {
            self.text.push(b',');
        }
        self.write_newline();
    }

    /// Starts the next entry of an object.
    #[inline]
    pub(super) fn write_key(&mut self, key: &str) {
        self.begin_item();
        self.write_string(key);
        self.text.extend(b": ");
    }

    /// Adds items that another writer wrote at this depth.
    pub(super) fn append_items(&mut self, items: &[u8]) {
        self.text.extend(items);
        self.is_empty &= items.is_empty();
    }

    #[inline]
    pub(super) fn write_string(&mut self, text: &str) {
        serde_json::to_writer(&mut self.text, text).expect("writing a string to a Vec cannot fail");
    }

    #[inline]
    pub(super) fn write_id(&mut self, id: EntityId) {
        self.text.push(b'"');
        self.text.extend(id.to_hex());
        self.text.push(b'"');
    }

    pub(super) fn write_value(&mut self, value: &Value) -> Result<(), FormatError> {
        if self.depth >= MAX_DEPTH
            && matches!(value, Value::Vector(_) | Value::List(_) | Value::Map(_))
        {
            return Err(FormatError::new(format_args!(
                "a value is nested past the limit of {MAX_DEPTH} levels"
            )));
        }
        match value {
            Value::Float(number) => self.write_number(*number)?,
            Value::Double(number) => self.write_number(*number)?,
            Value::Entity(id) => self.write_id(*id),
            Value::Vector(numbers) => {
                self.write_inline_list(numbers, |writer, number| writer.write_number(*number))?
            }
            // A vector in an unknown component is parsed as a list, and must keep its inline
            // layout.
            Value::List(items)
                if items.len() <= 4 && items.iter().all(|item| item.as_f64().is_some()) =>
            {
                self.write_inline_list(items, Self::write_value)?;
            }
            Value::List(items) => {
                self.open_bracket(b'[');
                for item in items {
                    self.begin_item();
                    self.write_value(item)?;
                }
                self.close_bracket(b']');
            }
            Value::Map(entries) => {
                self.open_bracket(b'{');
                for (key, value) in entries {
                    self.write_key(key);
                    self.write_value(value)?;
                }
                self.close_bracket(b'}');
            }
            scalar => serde_json::to_writer(&mut self.text, scalar).map_err(FormatError::new)?,
        }
        Ok(())
    }

    #[inline]
    fn write_inline_list<T>(
        &mut self,
        items: &[T],
        write: impl Fn(&mut Self, &T) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        self.text.push(b'[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.text.extend(b", ");
            }
            write(self, item)?;
        }
        self.text.push(b']');
        Ok(())
    }

    /// Writes the shortest digits that round-trip, with no `.0` on an integer.
    #[inline]
    fn write_number<F: zmij::Float + Into<f64>>(&mut self, number: F) -> Result<(), FormatError> {
        let wide: f64 = number.into();
        if wide == 0.0 || wide == 1.0 {
            self.text.push(b'0' + u8::from(wide == 1.0));
        } else if wide as i32 as f64 == wide {
            self.text.extend(itoa::Buffer::new().format(wide as i32).as_bytes());
        } else if wide.is_finite() {
            self.text.extend(zmij::Buffer::new().format_finite(number).as_bytes());
        } else {
            return Err(FormatError::new(format_args!("expected a finite number, found {wide}")));
        }
        Ok(())
    }

    #[inline]
    fn write_newline(&mut self) {
        // A fixed-size copy avoids a `memcpy` call, and most lines are indented less than this.
        let end = self.text.len() + 1 + 2 * self.depth;
        self.text.extend_from_slice(b"\n               ");
        self.text.resize(end, b' ');
    }
}
