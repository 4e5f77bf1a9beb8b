//! Protocol 5 as protocol 6. Apart from a few names, only a schema's attributes differ on the wire.

use anyhow::{Context, Result};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};

pub fn method(in_version_6: &str) -> &str {
    match in_version_6 {
        "GetProviderSchema" => "GetSchema",
        "ValidateProviderConfig" => "PrepareProviderConfig",
        "ValidateResourceConfig" => "ValidateResourceTypeConfig",
        "ValidateDataResourceConfig" => "ValidateDataSourceConfig",
        "ConfigureProvider" => "Configure",
        "StopProvider" => "Stop",
        same => same,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Response,
    SchemaEntry,
    ActionEntry,
    Action,
    Schema,
    Block,
    NestedBlock,
    Attribute,
}

/// Rewrites the bytes, so that fields which tfwasm does not know survive.
pub fn schema(response: &[u8]) -> Result<Vec<u8>> {
    rewrite(response, Part::Response, 0)
}

fn rewrite(mut input: &[u8], part: Part, depth: usize) -> Result<Vec<u8>> {
    anyhow::ensure!(depth < 200, "its schema is nested too deeply");
    let mut output = Vec::with_capacity(input.len());
    while !input.is_empty() {
        let (field, wire_type) = decode_key(&mut input)?;
        // Protocol 6 put `nested_type` at 10, and moved the two fields after it up.
        encode_key(
            if part == Part::Attribute && matches!(field, 10 | 11) { field + 1 } else { field },
            wire_type,
            &mut output,
        );
        let inner = match (part, field) {
            (Part::Response, 1 | 5) | (Part::SchemaEntry, 2) | (Part::Action, 1) => Some(Part::Schema),
            (Part::Response, 2 | 3 | 8 | 9) => Some(Part::SchemaEntry),
            (Part::Response, 11) => Some(Part::ActionEntry),
            (Part::ActionEntry, 2) => Some(Part::Action),
            (Part::Schema | Part::NestedBlock, 2) => Some(Part::Block),
            (Part::Block, 2) => Some(Part::Attribute),
            (Part::Block, 3) => Some(Part::NestedBlock),
            _ => None,
        };
        if let Some(inner) = inner.filter(|_| wire_type == WireType::LengthDelimited) {
            let length = decode_varint(&mut input)? as usize;
            let rewritten = rewrite(input.split_off(..length).context("its schema is cut short")?, inner, depth + 1)?;
            encode_varint(rewritten.len() as u64, &mut output);
            output.extend(rewritten);
        } else {
            let before = input;
            skip_field(wire_type, field, &mut input, DecodeContext::default())?;
            output.extend(&before[..before.len() - input.len()]);
        }
    }
    Ok(output)
}

/// Go writes maps in any order, and a package must be the same each time.
pub fn in_stable_order(mut input: &[u8]) -> Result<Vec<u8>> {
    let mut fields = Vec::new();
    while !input.is_empty() {
        let before = input;
        let (field, wire_type) = decode_key(&mut input)?;
        skip_field(wire_type, field, &mut input, DecodeContext::default())?;
        fields.push(&before[..before.len() - input.len()]);
    }
    fields.sort_unstable();
    Ok(fields.concat())
}
