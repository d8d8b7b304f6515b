//! One file of the project. Most drafts need the same few, so each is worked on once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use crate::history::{History, Id};
use crate::suite::decode;
use crate::syntax::outline::{self, Item};
use crate::syntax::secrets;
use crate::syntax::{Language, lexer};

/// Bounds the memory that a whole history's files would take.
const MOST_CACHED: usize = 4000;

pub struct SourceFile {
    pub text: String,
    header: OnceLock<Header>,
    outline: OnceLock<Vec<Item>>,
}

pub struct Header {
    /// What goes to `snippets/`, for the compiler alone.
    pub stored: String,
    pub holds_secret: bool,
}

impl SourceFile {
    pub fn new(text: String) -> Arc<Self> {
        Arc::new(Self { text, header: OnceLock::new(), outline: OnceLock::new() })
    }

    pub fn as_header(&self) -> &Header {
        self.header.get_or_init(|| {
            let mut stored = squeezed(&self.text);
            let holds_secret = secrets::holds_secret(&stored) && {
                stored = secrets::without_strings(&stored);
                secrets::holds_secret(&stored)
            };
            Header { stored, holds_secret }
        })
    }

    pub fn outline(&self, path: &str) -> &[Item] {
        self.outline.get_or_init(|| outline::of_file(Language::of_file(path, &self.text), &self.text))
    }
}

#[derive(Default)]
pub struct FileCache(Mutex<HashMap<Id, Arc<SourceFile>>>);

impl FileCache {
    pub fn read(&self, history: &History, id: Id) -> Result<Arc<SourceFile>> {
        if let Some(known) = self.0.lock().ok().and_then(|known| known.get(&id).cloned()) {
            return Ok(known);
        }
        let file = SourceFile::new(decode(&history.contents(id)?));
        if let Ok(mut known) = self.0.lock() {
            if known.len() >= MOST_CACHED {
                known.clear();
            }
            known.insert(id, file.clone());
        }
        Ok(file)
    }
}

/// Comments and padding are most of a header's size.
fn squeezed(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let (mut next, mut separator) = (0, "");
    for token in lexer::with_comments(Language::C, text) {
        let gap = &text[next..token.offset];
        next = token.offset + token.text.len();
        if gap.match_indices('\n').any(|(at, _)| !gap[..at].ends_with('\\')) {
            separator = "\n";
        } else if separator.is_empty() && (gap != "\\\n" && !gap.is_empty() || token.kind == lexer::TokenKind::Comment)
        {
            separator = " ";
        }
        if token.kind != lexer::TokenKind::Comment {
            plain.extend([std::mem::take(&mut separator), token.text]);
        }
    }
    format!("{}\n", plain.trim_start())
}
