//! The manual, which is compiled into the program and written out as web pages, so that it opens without a network.

use std::path::{Path, PathBuf};

use askama::Template;
use include_dir::{Dir, include_dir};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::error::{Error, Result};
use crate::files::write_atomically;

static DOCS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/docs");
const CHANGELOG: &str = include_str!("../../CHANGELOG.md");

#[derive(Template)]
#[template(path = "manual.html")]
struct Page<'a> {
    /// From the page's folder to the one that holds `docs`.
    root: &'a str,
    body: &'a str,
}

/// Writes every page into `folder`, and gives the path of the guide's first page.
pub fn write(folder: &Path) -> Result<PathBuf> {
    write_page(&folder.join("CHANGELOG.html"), "", CHANGELOG)?;
    write_folder(&folder.join("docs"), &DOCS, "../")?;
    Ok(folder.join("docs").join("guide").join("first-steps.html"))
}

fn write_folder(docs: &Path, folder: &Dir<'_>, root: &str) -> Result<()> {
    for file in folder.files() {
        let path = docs.join(file.path());
        match file.contents_utf8().filter(|_| path.extension().is_some_and(|ending| ending == "md")) {
            Some(text) => write_page(&path.with_extension("html"), root, text)?,
            None => write_file(&path, file.contents())?,
        }
    }
    folder.dirs().try_for_each(|inner| write_folder(docs, inner, &format!("../{root}")))
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|cause| Error::Failed(format!("{}: {cause}", folder.display())))?;
    write_atomically(path, bytes)
}

fn write_page(path: &Path, root: &str, markdown: &str) -> Result<()> {
    let mut events: Vec<_> = Parser::new_ext(markdown, Options::ENABLE_TABLES).collect();
    for place in 0..events.len() {
        let (event, rest) = events[place..].split_first_mut().expect("the place is in the list");
        match event {
            Event::Start(Tag::Heading { id, .. }) => *id = Some(anchor(rest).into()),
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains("://") => {
                *dest_url = dest_url.replace(".md", ".html").into();
            }
            _ => {}
        }
    }
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, events.into_iter());
    let page = Page { root, body: &body }.render().map_err(|cause| Error::Failed(cause.to_string()))?;
    write_file(path, page.as_bytes())
}

/// Of the heading that `events` start in, as the pages' links spell it.
fn anchor(events: &[Event<'_>]) -> String {
    let heading = events.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let words = heading.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_lowercase()),
        _ => None,
    });
    let letters = words.collect::<String>().replace(' ', "-");
    letters.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}
