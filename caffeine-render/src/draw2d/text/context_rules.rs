//! Finds the glyph pairs whose shaping can depend on further glyphs, from a font's GSUB and GPOS
//! tables. A line that contains one cannot be assembled from cached pairs.

use cosmic_text::skrifa::{
    FontRef, GlyphId16, Tag,
    raw::{
        ReadError, TableProvider,
        tables::{
            gpos::PositionSubtables,
            gsub::{LigatureSubstFormat1, ReverseChainSingleSubstFormat1, SubstitutionSubtables},
            layout::{
                ChainedSequenceContext, ClassDef, CoverageTable, FeatureList, SequenceContext,
            },
        },
        types::BigEndian,
    },
};

/// The features that the shaper applies to Latin, Greek and Cyrillic text.
const DEFAULT_FEATURES: [&[u8; 4]; 12] = [
    b"calt", b"ccmp", b"clig", b"curs", b"dist", b"kern", b"liga", b"locl", b"mark", b"rclt",
    b"rlig", b"rvrn",
];

type GlyphPair = [GlyphId16; 2];
type Coverage<'a> = Result<CoverageTable<'a>, ReadError>;

/// Returns whether `pair` can be part of a ligature or contextual rule of `font`.
///
/// Each rule is tested only at its first input glyph and one neighbour: the next glyph if the rule
/// has one, and otherwise the previous. So there are false positives, which cost only time.
pub(super) fn is_in_context_rule(font: &FontRef, pair: GlyphPair) -> bool {
    matches_substitution(font, pair).unwrap_or(false)
        || matches_positioning(font, pair).unwrap_or(false)
}

fn matches_substitution(font: &FontRef, pair: GlyphPair) -> Result<bool, ReadError> {
    let table = font.gsub()?;
    let lookups = table.lookup_list()?.lookups();
    Ok(list_default_lookups(&table.feature_list()?).into_iter().any(|index| {
        match lookups.get(index).and_then(|lookup| lookup.subtables()) {
            Ok(SubstitutionSubtables::Ligature(tables)) => {
                matches_any(tables.iter(), |table| matches_ligature(table, pair))
            }
            Ok(SubstitutionSubtables::Contextual(tables)) => {
                matches_any(tables.iter(), |table| matches_context(table, pair))
            }
            Ok(SubstitutionSubtables::ChainContextual(tables)) => {
                matches_any(tables.iter(), |table| matches_chained_context(table, pair))
            }
            Ok(SubstitutionSubtables::Reverse(tables)) => {
                matches_any(tables.iter(), |table| matches_reverse_context(table, pair))
            }
            _ => false,
        }
    }))
}

fn matches_positioning(font: &FontRef, pair: GlyphPair) -> Result<bool, ReadError> {
    let table = font.gpos()?;
    let lookups = table.lookup_list()?.lookups();
    Ok(list_default_lookups(&table.feature_list()?).into_iter().any(|index| {
        match lookups.get(index).and_then(|lookup| lookup.subtables()) {
            Ok(PositionSubtables::Contextual(tables)) => {
                matches_any(tables.iter(), |table| matches_context(table, pair))
            }
            Ok(PositionSubtables::ChainContextual(tables)) => {
                matches_any(tables.iter(), |table| matches_chained_context(table, pair))
            }
            _ => false,
        }
    }))
}

/// Returns the distinct indices of the lookups of [`DEFAULT_FEATURES`], in any script.
fn list_default_lookups(features: &FeatureList) -> std::collections::BTreeSet<usize> {
    let records = features.feature_records().iter();
    records
        .filter(|record| DEFAULT_FEATURES.map(Tag::new).contains(&record.feature_tag()))
        .filter_map(|record| record.feature(features.offset_data()).ok())
        .flat_map(|feature| feature.lookup_list_indices())
        .map(|index| usize::from(index.get()))
        .collect()
}

/// Returns whether `matches` gives `Some(true)` for one of the readable `tables`.
fn matches_any<T>(
    tables: impl Iterator<Item = Result<T, ReadError>>,
    matches: impl Fn(T) -> Option<bool>,
) -> bool {
    tables.flatten().any(|table| matches(table) == Some(true))
}

fn matches_ligature(table: LigatureSubstFormat1, [first, second]: GlyphPair) -> Option<bool> {
    let set = table.ligature_sets().get(get_coverage_index(table.coverage(), first)?).ok()?;
    Some(matches_any(set.ligatures().iter(), |ligature| {
        Some(ligature.component_glyph_ids().first()?.get() == second)
    }))
}

fn matches_context(table: SequenceContext, [first, second]: GlyphPair) -> Option<bool> {
    Some(match table {
        SequenceContext::Format1(table) => {
            let index = get_coverage_index(table.coverage(), first)?;
            matches_any(table.seq_rule_sets().get(index)?.ok()?.seq_rules().iter(), |rule| {
                Some(rule.input_sequence().first()?.get() == second)
            })
        }
        SequenceContext::Format2(table) => {
            get_coverage_index(table.coverage(), first)?;
            let classes = table.class_def().ok()?;
            let set = table.class_seq_rule_sets().get(classes.get(first).into())?.ok()?;
            matches_any(set.class_seq_rules().iter(), |rule| {
                Some(rule.input_sequence().first()?.get() == classes.get(second))
            })
        }
        SequenceContext::Format3(table) => {
            matches_coverages(table.coverages().iter(), None, [first, second])?
        }
    })
}

fn matches_chained_context(table: ChainedSequenceContext, pair: GlyphPair) -> Option<bool> {
    let [first, second] = pair;
    // `is_forward` tests the rules that start at `first` and continue. The other case tests those that
    // start at `second` and have only a backtrack sequence.
    let matches_direction = |is_forward: bool| {
        let input = if is_forward { first } else { second };
        Some(match &table {
            ChainedSequenceContext::Format1(table) => {
                let index = get_coverage_index(table.coverage(), input)?;
                let set = table.chained_seq_rule_sets().get(index)?.ok()?;
                matches_any(set.chained_seq_rules().iter(), |rule| {
                    Some(
                        match rule.input_sequence().first().or(rule.lookahead_sequence().first()) {
                            Some(next) => is_forward && next.get() == second,
                            None => {
                                !is_forward && rule.backtrack_sequence().first()?.get() == first
                            }
                        },
                    )
                })
            }
            ChainedSequenceContext::Format2(table) => {
                get_coverage_index(table.coverage(), input)?;
                let class = get_class(table.input_class_def(), input);
                let set = table.chained_class_seq_rule_sets().get(class.into())?.ok()?;
                matches_any(set.chained_class_seq_rules().iter(), |rule| {
                    let starts_with = |classes: &[BigEndian<u16>], definition, glyph| {
                        Some(classes.first()?.get() == get_class(definition, glyph))
                    };
                    let matches_next =
                        starts_with(rule.input_sequence(), table.input_class_def(), second)
                            .or_else(|| {
                                starts_with(
                                    rule.lookahead_sequence(),
                                    table.lookahead_class_def(),
                                    second,
                                )
                            });
                    Some(match matches_next {
                        Some(matches_next) => is_forward && matches_next,
                        None => {
                            !is_forward
                                && starts_with(
                                    rule.backtrack_sequence(),
                                    table.backtrack_class_def(),
                                    first,
                                )?
                        }
                    })
                })
            }
            ChainedSequenceContext::Format3(table) => {
                let sequence =
                    table.input_coverages().iter().chain(table.lookahead_coverages().iter());
                is_forward
                    && matches_coverages(sequence, table.backtrack_coverages().iter().next(), pair)?
            }
        })
    };
    matches_direction(true).filter(|&matches| matches).or_else(|| matches_direction(false))
}

fn matches_reverse_context(table: ReverseChainSingleSubstFormat1, pair: GlyphPair) -> Option<bool> {
    let sequence = std::iter::once(table.coverage()).chain(table.lookahead_coverages().iter());
    matches_coverages(sequence, table.backtrack_coverages().iter().next(), pair)
}

/// Tests a rule whose input and lookahead are `sequence`, and whose backtrack ends with `previous`.
fn matches_coverages<'a>(
    mut sequence: impl Iterator<Item = Coverage<'a>>,
    previous: Option<Coverage<'a>>,
    [first, second]: GlyphPair,
) -> Option<bool> {
    let input = sequence.next()?;
    let (left, right) = match sequence.next() {
        Some(next) => (input, next),
        None => (previous?, input),
    };
    Some(get_coverage_index(left, first).is_some() && get_coverage_index(right, second).is_some())
}

fn get_coverage_index(coverage: Coverage, glyph: GlyphId16) -> Option<usize> {
    coverage.ok()?.get(glyph).map(usize::from)
}

/// Returns the class of `glyph`. Without a class definition, every glyph has class 0.
fn get_class(definition: Result<ClassDef, ReadError>, glyph: GlyphId16) -> u16 {
    definition.map_or(0, |definition| definition.get(glyph))
}
