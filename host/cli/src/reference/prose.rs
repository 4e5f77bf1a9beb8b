//! Keeps what an author has added to a page when it is written again.

/// The comment tells it from a section of that name that the author wrote.
pub const EXAMPLE: &str = "## Example Usage\n<!-- From the examples folder. -->";

/// Each section that `tfwasm docs` writes, with how its own paragraphs start. The first has no heading.
const SECTIONS: [(&str, &[&str]); 5] = [
    (
        "",
        &[
            "---\n",
            "# ",
            "~> **Deprecated.**",
            "A `moved` block can",
            "It has the schema of",
            "Credentials come from",
            "```terraform\nterraform {\n  required_providers {",
        ],
    ),
    (EXAMPLE, &["```terraform\n"]),
    ("## Types", &["- [`"]),
    (
        "## Schema",
        &[
            "- `",
            "### Required",
            "### Optional",
            "### Read-Only",
            "### Refused at plan",
            "<a id=",
            "Required:",
            "Optional:",
            "Read-Only:",
            "Refused at plan:",
        ],
    ),
    ("## Import", &["The id is `", "```terraform\nimport {\n  to = "]),
];
/// It follows whichever section comes last.
const IDENTITY: &str = "An `import` block may give an `identity`";
/// A function's signature has this, and follows its example if it has one.
const RESULT: &str = ")` gives a value of the type ";

/// A fenced block is one, whatever blank lines it has. A heading is one too, even with text right below it.
fn paragraphs(page: &str) -> Vec<String> {
    let (mut found, mut is_fenced, mut has_ended) = (Vec::<String>::new(), false, true);
    for line in page.lines() {
        let is_blank = line.trim().is_empty() && !is_fenced;
        match found.last_mut() {
            _ if is_blank => {}
            Some(last) if !has_ended && (is_fenced || continues(last, line)) => *last += &format!("\n{line}"),
            _ => found.push(line.into()),
        }
        is_fenced ^= line.trim_start().starts_with("```");
        has_ended = is_blank;
    }
    found
}

/// Text that is added right below one of our lists, headings or blocks is the author's.
fn continues(paragraph: &str, line: &str) -> bool {
    let is_ours = |start: &str| paragraph.starts_with(start);
    if is_ours("- `") || is_ours("- [`") {
        return line.starts_with(['-', ' ']);
    }
    format!("{paragraph}\n{line}") == EXAMPLE || !(is_ours("#") || paragraph.ends_with("\n```"))
}

/// The author's paragraphs, each with the position in [`SECTIONS`] of the section that it follows.
pub fn own_paragraphs(page: &str) -> Vec<(usize, String)> {
    let described =
        page.lines().find_map(|line| serde_json::from_str::<String>(line.strip_prefix("description: ")?).ok());
    let description = paragraphs(&described.unwrap_or_default());
    let (mut found, mut section, mut is_in_own_section) = (Vec::new(), 0, false);
    for paragraph in paragraphs(page) {
        if let Some(next) = SECTIONS.iter().position(|(heading, _)| *heading == paragraph) {
            (section, is_in_own_section) = (next, false);
            continue;
        }
        is_in_own_section |= paragraph.starts_with("## ");
        let is_ours = SECTIONS[section].1.iter().any(|start| paragraph.starts_with(start))
            || section == 0 && description.contains(&paragraph);
        if !paragraph.starts_with(IDENTITY) && !paragraph.contains(RESULT) && (is_in_own_section || !is_ours) {
            found.push((section, paragraph));
        }
    }
    found
}

/// The new page, with the old one's own paragraphs at the end of the sections that they were in.
pub fn carried_over(old: &str, new: &str) -> String {
    let mut own = own_paragraphs(old).into_iter().peekable();
    if own.peek().is_none() {
        return new.into();
    }
    let mut merged = Vec::new();
    for paragraph in paragraphs(new) {
        let next = SECTIONS.iter().position(|(heading, _)| *heading == paragraph);
        while let Some((_, kept)) = own.next_if(|(section, _)| next.is_some_and(|next| *section < next)) {
            merged.push(kept);
        }
        merged.push(paragraph);
    }
    merged.extend(own.map(|(_, kept)| kept));
    merged.join("\n\n") + "\n"
}
