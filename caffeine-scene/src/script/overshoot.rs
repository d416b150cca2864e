//! Clamps the numbers with which a script's fade overshoots the range of a field.
//!
//! A number far above its range is left for the field to refuse, since it is in the wrong unit, as
//! in a colour from 0 to 255 or a volume in percent.

use caffeine_ecs::{FieldInfo, Kind, Value};

/// How far outside its range a number is clamped. Any negative number is clamped to a minimum of 0.
const MAX_OVERSHOOT: f64 = 1.0;
const ALPHA_INDEX: usize = 3;

/// Clamps the overshooting numbers in `value`, which is for `field`.
pub(crate) fn clamp_field(value: &mut Value, field: &FieldInfo) {
    clamp_value(value, &field.kind, field.min, field.max);
}

/// Clamps the overshooting numbers in `value`, which is a map of some of `fields`.
pub(crate) fn clamp_record(value: &mut Value, fields: &[FieldInfo]) {
    let Value::Map(entries) = value else { return };
    for (name, value) in entries {
        if let Some(field) = fields.iter().find(|field| field.name == name) {
            clamp_field(value, field);
        }
    }
}

/// Returns `number`, clamped to the range from `min` to `max` if it overshoots.
pub(super) fn clamp_number(number: f64, min: f64, max: f64) -> f64 {
    let clamped = number.clamp(min, max);
    let is_overshoot = (number - clamped).abs() < MAX_OVERSHOOT || (min == 0.0 && number < min);
    if is_overshoot { clamped } else { number }
}

fn clamp_value(value: &mut Value, kind: &Kind, min: f64, max: f64) {
    match (kind, value) {
        (Kind::Optional(inner), value) => clamp_value(value, inner, min, max),
        (Kind::Record(fields), value) => clamp_record(value, fields),
        (Kind::List(inner), Value::List(items)) => {
            for item in items {
                clamp_value(item, inner, min, max);
            }
        }
        (Kind::Color, value) => map_numbers(value, |index, number| match index {
            ALPHA_INDEX => number.clamp(0.0, 1.0),
            _ => clamp_number(number, 0.0, 1.0),
        }),
        (Kind::Float | Kind::Vec2 | Kind::Vec3, value) => {
            map_numbers(value, |_, number| clamp_number(number, min, max));
        }
        _ => {}
    }
}

/// Replaces each number in `value` with the result of `map` for its index and itself.
fn map_numbers(value: &mut Value, map: impl Fn(usize, f64) -> f64) {
    let mut indices = 0..;
    let mut map_next = |number| map(indices.next().unwrap_or_default(), number);
    value.for_each_leaf_mut(&mut |leaf| {
        if let Value::Vector(numbers) = leaf {
            for number in numbers.iter_mut() {
                *number = map_next((*number).into()) as f32;
            }
        } else if let Some(mapped) = leaf.as_f64().map(&mut map_next)
            && Some(mapped) != leaf.as_f64()
        {
            *leaf = Value::Double(mapped);
        }
    });
}
