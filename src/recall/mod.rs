//! Makes recall cases, which put a whole source file in the prompt and ask for the first lines of one function.
//!
//! They measure how exactly a model can quote from a long context, and are scored separately from bug cases. The
//! functions are picked evenly through the file, so that the results can be shown by depth. The choice is seeded, and
//! ids are derived from the text, so the same command makes the same cases. `grade::checks::recall` grades them.

mod functions;
pub mod sources;

use anyhow::{Result, bail};

use self::functions::Function;
use self::sources::SourceText;
use crate::suite::cases::spec::{RECALL_TAG, Recall, Spec};
use crate::suite::{slug, stable_hash};
use crate::syntax::Language;

#[derive(Clone, Copy)]
pub struct RecallOptions {
    pub count: usize,
    pub lines: usize,
    pub seed: u64,
}

/// One stored file, and the cases that ask about it.
pub struct Batch {
    /// In the suite.
    pub path: String,
    pub text: String,
    pub cases: Vec<Spec>,
}

/// Several sources are joined into one context.
pub fn batch(sources: &[SourceText], options: RecallOptions) -> Result<Batch> {
    let (mut text, mut functions) = (String::new(), Vec::new());
    for source in sources {
        if sources.len() > 1 {
            let gap = if text.is_empty() { "" } else { "\n" };
            text += &format!("{gap}{} ===== {} =====\n", source.language.comment_mark(), source.path);
        }
        functions.extend(functions::of(source, text.lines().count()));
        text.extend([source.text.trim_end(), "\n"]);
    }
    let lines: Vec<&str> = text.lines().collect();
    let long: Vec<&Function> = functions.iter().filter(|function| function.length >= options.lines).collect();
    if long.is_empty() {
        let names = sources.iter().map(|source| source.path.as_str()).collect::<Vec<_>>().join(", ");
        match functions.iter().map(|function| function.length).max() {
            Some(most) => {
                bail!("{names}: no function has {} lines; the longest has {most}. Lower --lines.", options.lines)
            }
            None => bail!("{names}: there is no named function in it. Choose another file."),
        }
    }
    let language = Some(sources[0].language)
        .filter(|first| sources.iter().all(|it| it.language == *first))
        .unwrap_or(Language::Text);
    let name = match sources {
        [source] => source.path.rsplit('/').next().unwrap_or_default().to_owned(),
        _ => format!("together.{}", language.extension()),
    };
    let (stem, hash) = (slug(name.split('.').next().unwrap_or_default()), stable_hash([&text]));
    let path = format!("snippets/recall/{stem}-{}/{name}", &hash[..7]);
    let case = |function: &Function| {
        let mark = stable_hash([&hash, &function.line.to_string(), &options.lines.to_string()]);
        Spec {
            id: format!("recall-{stem}-{}-{}", slug(&function.name), &mark[..5]),
            question: format!(
                "In the text above, find {}. Give its first {} non-blank lines exactly as they stand, starting with its signature, in one code block.",
                function.description(&functions, &lines, sources.len() > 1),
                options.lines
            ),
            tags: vec![RECALL_TAG.to_owned()],
            recall: Some(Recall {
                file: path.clone(),
                symbol: function.symbol(),
                line: function.line + 1,
                lines: options.lines,
            }),
            ..Spec::default()
        }
    };
    let cases = spread(long, lines.len(), options).into_iter().map(case).collect();
    Ok(Batch { path, text, cases })
}

/// The file is cut into equal stretches, and each gives the function nearest to a random line of it.
fn spread<'a>(mut left: Vec<&'a Function<'a>>, depth: usize, options: RecallOptions) -> Vec<&'a Function<'a>> {
    let (mut random, count) = (fastrand::Rng::with_seed(options.seed), options.count.min(left.len()));
    let mut chosen = Vec::new();
    for stretch in 0..count {
        let (start, end) = (stretch * depth / count, (stretch + 1) * depth / count);
        let aim = start + (random.f64() * (end - start) as f64) as usize;
        let distance = |at: &usize| (!(start..end).contains(&left[*at].line), left[*at].line.abs_diff(aim));
        chosen.extend((0..left.len()).min_by_key(distance).map(|at| left.remove(at)));
    }
    chosen.sort_by_key(|function| function.line);
    chosen
}
