//! What the name of a machine type tells.

use google_core::links;

/// A series, its vCPUs (or the name of a share of one), and its memory in MB.
type Size<'a> = (&'a str, &'a str, u64);

/// Whether `actual` is what Compute Engine may make of the custom type `wanted`: a type of the same size.
pub fn is_converted(wanted: &str, actual: &str) -> bool {
    let (wanted, actual) = (links::name(wanted), links::name(actual));
    wanted.contains("custom-") && size(wanted).is_some_and(|wanted| Some(wanted) == size(actual))
}

fn size(name: &str) -> Option<Size<'_>> {
    let words: Vec<&str> = name.trim_end_matches("-ext").split('-').collect();
    match words[..] {
        ["custom", cpus, memory] => Some(("n1", cpus, memory.parse().ok()?)),
        [series, "custom", cpus, memory] => Some((series, cpus, memory.parse().ok()?)),
        ["e2", "micro"] => Some(("e2", "micro", 1024)),
        ["e2", "small"] => Some(("e2", "small", 2048)),
        ["e2", "medium"] => Some(("e2", "medium", 4096)),
        [series, class, cpus] => {
            let memory_per_cpu = match (series, class) {
                ("n1", "standard") => 3840,
                ("n1", "highmem") => 6656,
                ("e2" | "n2" | "n2d", "highcpu") => 1024,
                ("n4" | "n4a" | "n4d", "highcpu") => 2048,
                (_, "standard") => 4096,
                (_, "highmem") => 8192,
                _ => return None,
            };
            Some((series, cpus, cpus.parse::<u64>().ok()?.checked_mul(memory_per_cpu)?))
        }
        _ => None,
    }
}

/// Whether the type comes with a fixed set of local SSDs, whatever is asked for.
pub fn has_own_ssds(machine_type: &str) -> bool {
    let name = links::name(machine_type);
    name.contains("lssd") || ["a2-ultragpu-", "a3-", "a4-", "a4x-", "z3-"].iter().any(|start| name.starts_with(start))
}
