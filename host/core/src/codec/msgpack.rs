//! Terraform's msgpack encoding, which only a type can make sense of.

use anyhow::{Context, Result, bail, ensure};
use rmp::{Marker, decode, encode};
use tfwasm_model::{MAX_DEPTH, Number, Type, Value};

use super::as_set;

/// The value must conform to the type.
pub fn encode(ty: &Type, value: &Value) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    write(&mut out, ty, value)?;
    Ok(out)
}

fn write(out: &mut Vec<u8>, ty: &Type, value: &Value) -> Result<()> {
    match value {
        Value::Null => encode::write_nil(out)?,
        Value::Unknown => out.extend([0xd4, 0, 0]),
        Value::Bool(flag) => encode::write_bool(out, *flag)?,
        Value::Number(number) => match number.as_i64() {
            Some(whole) => drop(encode::write_sint(out, whole)?),
            None if number.is_infinite() || is_float(number) => encode::write_f64(out, number.as_f64())?,
            None => encode::write_str(out, number.as_str())?,
        },
        Value::String(text) => encode::write_str(out, text)?,
        Value::List(items) => {
            encode::write_array_len(out, items.len().try_into()?)?;
            for (index, item) in items.iter().enumerate() {
                write(out, element(ty, index)?, item)?;
            }
        }
        Value::Map(entries) => {
            encode::write_map_len(out, entries.len().try_into()?)?;
            for (key, item) in entries {
                encode::write_str(out, key)?;
                write(out, member(ty, key)?, item)?;
            }
        }
        Value::Typed(typed) => {
            encode::write_array_len(out, 2)?;
            encode::write_bin(out, &serde_json::to_vec(&typed.0)?)?;
            write(out, &typed.0, &typed.1)?;
        }
    }
    Ok(())
}

fn element(ty: &Type, index: usize) -> Result<&Type> {
    match ty {
        Type::List(element) | Type::Set(element) => Ok(element),
        Type::Tuple(elements) => elements.get(index).context("a tuple is too long"),
        _ => bail!("a list stands where a {ty} belongs"),
    }
}

fn member<'a>(ty: &'a Type, key: &str) -> Result<&'a Type> {
    ty.at(key).with_context(|| format!("a {ty} has no key {key:?}"))
}

pub fn decode(ty: &Type, mut bytes: &[u8]) -> Result<Value> {
    read(&mut bytes, ty, 1)
}

fn take<'a>(input: &mut &'a [u8], length: u32) -> Result<&'a [u8]> {
    input.split_off(..length as usize).context("the value is cut short")
}

fn read_text<'a>(input: &mut &'a [u8]) -> Result<&'a str> {
    let length = decode::read_str_len(input)?;
    Ok(std::str::from_utf8(take(input, length)?)?)
}

fn read(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value> {
    use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
    ensure!(depth <= MAX_DEPTH, "the value is nested more deeply than the limit of {MAX_DEPTH}");
    let marker = Marker::from_u8(*input.first().context("the value is cut short")?);
    Ok(match (marker, ty) {
        (Marker::Null, _) => decode::read_nil(input).map(|()| Value::Null)?,
        // A refinement narrows an unknown, and a provider may drop it.
        (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => {
            let size = decode::read_ext_meta(input)?.size;
            take(input, size).map(|_| Value::Unknown)?
        }
        (_, Type::Bool) => decode::read_bool(input)?.into(),
        (_, Type::String) => read_text(input)?.into(),
        (_, Type::Number) => Value::Number(read_number(input, marker)?),
        (_, Type::Dynamic) => {
            ensure!(decode::read_array_len(input)? == 2, "a dynamic value is not a type and a value");
            let length = decode::read_bin_len(input)?;
            let ty: Type = serde_json::from_slice(take(input, length)?)?;
            let value = read(input, &ty, depth + 1)?;
            Value::Typed(Box::new((ty, value)))
        }
        (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            let indexes = 0..decode::read_array_len(input)? as usize;
            let items = indexes.map(|index| read(input, element(ty, index)?, depth + 1)).collect::<Result<_>>()?;
            Value::List(if matches!(ty, Type::Set(_)) { as_set(items) } else { items })
        }
        (_, Type::Map(_) | Type::Object(_)) => (0..decode::read_map_len(input)?)
            .map(|_| {
                let key = read_text(input)?;
                Ok((key.to_owned(), read(input, member(ty, key)?, depth + 1)?))
            })
            .collect::<Result<_>>()?,
    })
}

fn read_number(input: &mut &[u8], marker: Marker) -> Result<Number> {
    let text = match marker {
        Marker::F32 => float_text(decode::read_f32(input)?.into()),
        Marker::F64 => float_text(decode::read_f64(input)?),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => read_text(input)?.into(),
        _ => decode::read_int::<i128, _>(input)?.to_string(),
    };
    text.parse().map_err(anyhow::Error::msg)
}

/// A float is an exact fraction such as `1 / 1024`, or the rounded result of a function such as `pow(10, -1)`, which
/// stands for its shortest spelling. Rounding fills the low bits.
fn float_text(float: f64) -> String {
    if is_rounded(float) { float.to_string() } else { format!("{float:.1074}") }
}

/// Terraform stores such a number in a plan as a float, and it must have the same precision in every reply.
fn is_float(number: &Number) -> bool {
    let is_exact = |float: f64| format!("{float:.1074}").parse().as_ref() == Ok(number);
    !number.is_whole() && !is_rounded(number.as_f64()) && is_exact(number.as_f64())
}

fn is_rounded(float: f64) -> bool {
    float.to_bits().trailing_zeros() < 12
}
