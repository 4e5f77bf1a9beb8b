use std::fmt;
use std::str::FromStr;

/// Bounds the zeros that an exponent can ask for. Every `f64` fits.
const MAX_DIGITS: usize = 2048;

/// An exact decimal, or an infinity. Terraform's numbers have 512 bits, so they are kept as text, in one
/// canonical spelling that makes equality textual.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(String);

impl Number {
    /// Its digits, with no exponent and no needless zero.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// None if it has a fraction or does not fit.
    pub fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// The nearest float.
    pub fn as_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    /// The shortest decimal that reads back as this float. None for NaN.
    pub fn from_f64(float: f64) -> Option<Number> {
        float.to_string().parse().ok()
    }

    /// Whether it is 0.
    pub fn is_zero(&self) -> bool {
        self.0 == "0"
    }

    /// Terraform's numbers can be.
    pub fn is_infinite(&self) -> bool {
        self.0.ends_with("inf")
    }

    /// Whether it is finite and has no fraction.
    pub fn is_whole(&self) -> bool {
        !self.0.contains('.') && !self.is_infinite()
    }
}

impl FromStr for Number {
    type Err = String;

    fn from_str(text: &str) -> Result<Number, String> {
        // Most numbers are whole, and spelled canonically already.
        if text.len() <= MAX_DIGITS
            && matches!(text.as_bytes(), [b'0'] | [b'1'..=b'9', ..])
            && text.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Ok(Number(text.into()));
        }
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => ("-", rest),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        if unsigned.eq_ignore_ascii_case("inf") {
            return Ok(Number(format!("{sign}inf")));
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let is_decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let Some(exponent) = exponent.parse::<i32>().ok().filter(|_| is_decimal) else {
            return Err("not a decimal number".into());
        };
        let significant = digits.trim_matches('0');
        if significant.is_empty() {
            return Ok(Number("0".into()));
        }
        let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
        let point = whole.len() as i64 - leading_zeros as i64 + i64::from(exponent);
        if point.unsigned_abs() > MAX_DIGITS as u64 || significant.len() > MAX_DIGITS {
            return Err(format!("a number of more than {MAX_DIGITS} digits"));
        }
        let distance = point.unsigned_abs() as usize;
        Ok(Number(if point <= 0 {
            format!("{sign}0.{}{significant}", "0".repeat(distance))
        } else if distance >= significant.len() {
            format!("{sign}{significant}{}", "0".repeat(distance - significant.len()))
        } else {
            format!("{sign}{}.{}", &significant[..distance], &significant[distance..])
        }))
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Number {
        Number(whole.to_string())
    }
}

impl From<u64> for Number {
    fn from(whole: u64) -> Number {
        Number(whole.to_string())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_one_canonical_form() {
        let cases = [("007.50", "7.5"), ("-0.0", "0"), ("1e3", "1000"), ("+12.5E-3", "0.0125"), ("-Inf", "-inf")];
        for (spelling, canonical) in cases {
            assert_eq!(spelling.parse::<Number>().unwrap().as_str(), canonical);
        }
    }

    #[test]
    fn other_text_and_huge_exponents_are_refused() {
        for text in ["", ".", "NaN", "0x10", "1e", "1e999999999", "1.2.3", "--1", "٣"] {
            assert!(text.parse::<Number>().is_err(), "{text}");
        }
    }
}
