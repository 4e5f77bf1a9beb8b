//! What an image's name tells of its family, which still holds when the image has been deleted.

pub fn is_named_after(image: &str, family: &str) -> bool {
    if irregular_family(image).is_some_and(|own| own == family) {
        return true;
    }
    let stem = family.trim_end_matches("-arm64").trim_end_matches("-amd64").trim_end_matches("-lts");
    format!("-{image}-").contains(&format!("-{stem}-")) && image.contains("-arm64") == family.contains("-arm64")
}

/// For a public image, whose name repeats each number in its family's, as `debian-12` or `-arm64`.
pub fn has_other_version(image: &str, family: &str) -> bool {
    let mut numbered = family.split('-').filter(|word| word.contains(|letter: char| letter.is_ascii_digit()));
    numbered.any(|word| !image.split('-').any(|own| own == word))
}

/// The family of a Windows, SQL Server or Fedora CoreOS image.
fn irregular_family(image: &str) -> Option<String> {
    let words: Vec<&str> = image.split('-').filter(|word| !["server", "dc"].contains(word)).collect();
    match words[..] {
        // windows-server-2022-dc-core-v20240111 is of windows-2022-core.
        ["windows", ref release @ .., date] if is_date(date) => Some(format!("windows-{}", release.join("-"))),
        // sql-2019-standard-windows-2022-dc-v20240111 is of sql-std-2019-win-2022.
        ["sql", version, edition, "windows", ref release @ .., date] if is_date(date) => {
            let edition = match edition {
                "enterprise" => "ent",
                "standard" => "std",
                "express" => "exp",
                other => other,
            };
            Some(format!("sql-{edition}-{version}-win-{}", release.join("-")))
        }
        // In fedora-coreos-39-20240112-3-0-gcp-x86-64, the 3 is the stream.
        ["fedora", "coreos", _, _, stream, _, "gcp", architecture, ..] => {
            let stream = match stream {
                "1" => "next",
                "2" => "testing",
                "3" => "stable",
                _ => return None,
            };
            Some(format!("fedora-coreos-{stream}{}", if architecture == "aarch64" { "-arm64" } else { "" }))
        }
        _ => None,
    }
}

fn is_date(word: &str) -> bool {
    word.strip_prefix('v').is_some_and(|digits| digits.len() == 8 && digits.parse::<u32>().is_ok())
}
