//! Full-screen processing of the HDR scene colour.

pub(crate) mod tone_mapper;
